#include "guard/relaunch/job_input.hpp"

#include <fcntl.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

#include "base/os/files.hpp"

namespace jobwarden {
namespace {

/// Since the last call.
bool was_read(const Descriptor& reads) {
  bool any = false;
  for (std::array<char, 1024> events;
       reads && ::read(reads.get(), events.data(), events.size()) > 0;)
    any = true;
  return any;
}

bool is_input_of_the_job(int descriptor) {
  return ::fcntl(descriptor, F_GETFD) == 0 &&
         (descriptor == STDIN_FILENO || (::fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_RDONLY);
}

}  // namespace

JobInput::JobInput() {
  for (const int descriptor : numbered_entries("/proc/self/fd")) {
    struct stat status{};
    if (!is_input_of_the_job(descriptor) || ::fstat(descriptor, &status) != 0) continue;
    if (S_ISREG(status.st_mode) || S_ISBLK(status.st_mode)) {
      file_positions_[descriptor] = ::lseek(descriptor, 0, SEEK_CUR);
    } else if (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)) {
      watch(descriptor, stream_reads_);
    } else if (::isatty(descriptor) != 0) {
      watch(descriptor, terminal_reads_);
    }
  }
}

/// The kernel tells of each read that got something, so the stream need not pass through us.
void JobInput::watch(int descriptor, Descriptor& reads) {
  if (!reads) reads = Descriptor(::inotify_init1(IN_CLOEXEC | IN_NONBLOCK));
  const std::string path = fmt::format("/proc/self/fd/{}", descriptor);
  if (::inotify_add_watch(reads.get(), path.c_str(), IN_ACCESS) < 0) spent_ = true;
}

void JobInput::rewind() const {
  for (const auto& [descriptor, position] : file_positions_)
    ::lseek(descriptor, position, SEEK_SET);
}

bool JobInput::is_spent() {
  note_terminal_lent(terminal_lent_);
  spent_ = was_read(stream_reads_) || spent_;
  return spent_;
}

void JobInput::note_terminal_lent(bool lent) {
  spent_ = (was_read(terminal_reads_) && terminal_lent_) || spent_;
  terminal_lent_ = lent;
}

}  // namespace jobwarden
