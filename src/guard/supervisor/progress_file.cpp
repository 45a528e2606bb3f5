#include "guard/supervisor/progress_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

namespace jobwarden {

ProgressFile::~ProgressFile() { ::unlink(path_.c_str()); }

std::string ProgressFile::prepare() {
  ::unlink(path_.c_str());
  file_ = Descriptor(::open(path_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  start_over();
  return file_ ? path_ : "/dev/null";
}

void ProgressFile::end_last_line() const {
  if (::lseek(file_.get(), 0, SEEK_END) > 0) std::ignore = ::write(file_.get(), "\n", 1);
}

void ProgressFile::start_over() {
  read_up_to_ = 0;
  last_read_.clear();
}

std::string ProgressFile::read_at(off_t start, off_t count) const {
  std::string text(static_cast<std::size_t>(count), '\0');
  text.resize(static_cast<std::size_t>(
      std::max<ssize_t>(0, ::pread(file_.get(), text.data(), text.size(), start))));
  std::ranges::replace(text, '\r', '\n');
  return text;
}

void ProgressFile::read_into(ProgressTally& tally) {
  constexpr off_t kPiece = 64 << 10;
  constexpr off_t kLargest = 1 << 20;
  constexpr std::size_t kCompared = 256;
  struct stat status{};
  if (::fstat(file_.get(), &status) != 0) return;
  // The job may write the file anew each time.
  if (const off_t count = std::ssize(last_read_);
      count > 0 && read_at(read_up_to_ - count, count) != last_read_)
    start_over();
  if (status.st_size <= read_up_to_) {
    // systemd's RemoveIPC empties /dev/shm of a user's files when they log out.
    if (status.st_nlink == 0) prepare();
    return;
  }
  const auto lines_from = [&](off_t start) {
    std::string text = read_at(start, std::min(kPiece, status.st_size - start));
    text.resize(text.rfind('\n') + 1);
    if (!text.empty() || start != read_up_to_)
      last_read_ = text.substr(text.size() - std::min(text.size(), kCompared));
    read_up_to_ = start + std::ssize(text);
    return text;
  };
  const bool is_flood = status.st_size - read_up_to_ > kPiece;
  std::string lines = lines_from(read_up_to_);
  // Each line supersedes those before it, so the middle of a flood need not hold up the guard.
  if (is_flood) {
    const off_t start = std::max(read_up_to_, status.st_size - kPiece);
    const bool is_at_a_line = start == read_up_to_;
    const std::string last = lines_from(start);
    lines += last.substr(is_at_a_line ? 0 : last.find('\n') + 1);
  }
  tally.read(lines,
             Time(std::chrono::seconds(status.st_mtim.tv_sec) + Duration(status.st_mtim.tv_nsec)));
  if (status.st_size > kLargest && ::ftruncate(file_.get(), 0) == 0) start_over();
}

}  // namespace jobwarden
