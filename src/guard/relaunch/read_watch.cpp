#include "guard/relaunch/read_watch.hpp"

#include <unistd.h>

namespace jobwarden {

ReadWatch::ReadWatch(const Path& checkpoint) {
  constexpr int kMostFiles = 64;
  int watched = 0;
  const auto watch = [&](const Path& file) {
    // A file that is mapped is never read, but it is closed.
    if (::inotify_add_watch(events_.get(), file.c_str(), IN_ACCESS | IN_CLOSE_NOWRITE) >= 0)
      ++watched;
  };
  std::error_code ended;
  if (!std::filesystem::is_directory(checkpoint, ended)) watch(checkpoint);
  for (std::filesystem::recursive_directory_iterator at(checkpoint, ended), end;
       !ended && at != end && watched < kMostFiles; at.increment(ended)) {
    if (at->is_regular_file(ended)) watch(at->path());
  }
  was_read_ = watched == 0;
}

bool ReadWatch::was_read() {
  // A watch also speaks when its file is deleted.
  for (inotify_event event{}; !was_read_ && ::read(events_.get(), &event, sizeof event) > 0;)
    was_read_ = (event.mask & IN_IGNORED) == 0;
  return was_read_;
}

}  // namespace jobwarden
