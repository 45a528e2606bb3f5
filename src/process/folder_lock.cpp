#include "process/folder_lock.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace jobwarden {
namespace {

constexpr const char* kLockName = ".supervisor_checkpoint_lock";
constexpr off_t kTurnByte = 0;
constexpr off_t kPresenceByte = 1;
constexpr off_t kReservationByte = 2;

struct flock one_byte(off_t byte, short type) {
  struct flock range{};
  range.l_type = type;
  range.l_start = byte;
  range.l_len = 1;
  return range;
}

void share(const Descriptor& file, off_t byte) {
  struct flock range = one_byte(byte, F_RDLCK);
  ::fcntl(file.get(), F_OFD_SETLK, &range);
}

bool is_held_by_another(const Descriptor& file, off_t byte) {
  struct flock range = one_byte(byte, F_WRLCK);
  return ::fcntl(file.get(), F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

std::int64_t size_of(const Descriptor& file) {
  struct stat status{};
  return ::fstat(file.get(), &status) == 0 ? status.st_size : 0;
}

Time written_at(const struct stat& status) {
  return Time(std::chrono::seconds(status.st_mtim.tv_sec) + Duration(status.st_mtim.tv_nsec));
}

}  // namespace

FolderLock::FolderLock(const Path& folder)
    : file_(::open((folder / kLockName).c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666)),
      open_error_(file_ ? 0 : errno) {}

Result<bool> FolderLock::take_turn() const {
  struct flock turn = one_byte(kTurnByte, F_WRLCK);
  if (file_ && ::fcntl(file_.get(), F_OFD_SETLK, &turn) == 0) return true;
  if (file_ && (errno == EAGAIN || errno == EACCES)) return false;
  return because("cannot lock {}: {}", kLockName, error_text(file_ ? errno : open_error_));
}

std::optional<Time> FolderLock::stamp() const {
  struct stat status{};
  if (::futimens(file_.get(), nullptr) != 0 || ::fstat(file_.get(), &status) != 0)
    return std::nullopt;
  return written_at(status);
}

std::optional<Time> FolderLock::last_stamp(const Path& folder) {
  return time_of_writing(folder / kLockName);
}

void FolderLock::join() {
  share(file_, kPresenceByte);
  // Each arrival adds a byte, which shows one that has come and gone again.
  write_all(file_.get(), "\n");
  size_when_joined_ = size_of(file_);
  met_another_ = is_held_by_another(file_, kPresenceByte);
}

bool FolderLock::had_company() const { return met_another_ || size_of(file_) != size_when_joined_; }

void FolderLock::reserve() const { share(file_, kReservationByte); }

bool FolderLock::is_reserved() const { return is_held_by_another(file_, kReservationByte); }

std::optional<Time> time_of_writing(const Path& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return std::nullopt;
  return written_at(status);
}

}  // namespace jobwarden
