#include "node/process/folder_lock.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>

#include "base/core/stable_hash.hpp"
#include "base/core/text.hpp"

namespace jobwarden {
namespace {

constexpr const char* kLockName = ".supervisor_checkpoint_lock";
constexpr off_t kTurnByte = 0;
constexpr off_t kPresenceByte = 1;
constexpr off_t kReservationByte = 2;

/// A lock may lie beyond the file's end, so each word can have a byte.
off_t byte_of(const std::string& part) {
  StableHash hash;
  hash.add(part);
  return kReservationByte + 1 + static_cast<off_t>(hash.value() >> 34U);
}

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
  std::ignore = write_all(file_.get(), "\n");
  size_when_joined_ = size_of(file_);
  met_another_ = is_held_by_another(file_, kPresenceByte);
}

bool FolderLock::had_company() const { return met_another_ || size_of(file_) != size_when_joined_; }

void FolderLock::reserve(const NameParts& parts) const {
  if (parts.empty()) share(file_, kReservationByte);
  for (const std::string& part : parts) share(file_, byte_of(part));
}

bool FolderLock::is_reserved_against(const NameParts& arguments) const {
  return is_held_by_another(file_, kReservationByte) ||
         std::ranges::any_of(arguments, [&](const std::string& part) {
           return is_held_by_another(file_, byte_of(part));
         });
}

NameParts parts_of(std::string name) {
  std::ranges::replace_if(
      name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, ' ');
  const auto parts = words(name);
  return {parts.begin(), parts.end()};
}

NameParts parts_of_arguments(const std::vector<std::string>& argv) {
  NameParts parts;
  for (const std::string& word : argv) {
    const Path value = word.substr(word.find('=') + 1);
    // A path is the script, or what an earlier launch has saved.
    if (!value.native().starts_with('-') && !value.has_parent_path() && value.extension() != ".py")
      parts.merge(parts_of(value));
  }
  return parts;
}

std::optional<Time> time_of_writing(const Path& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return std::nullopt;
  return written_at(status);
}

}  // namespace jobwarden
