#pragma once

#include <sys/inotify.h>

#include "base/os/descriptor.hpp"
#include "base/os/files.hpp"

namespace jobwarden {

/// Whether anybody on this machine reads a checkpoint from now on.
class ReadWatch {
 public:
  explicit ReadWatch(const Path& checkpoint);

  /// Also true if that cannot be told.
  bool was_read();

 private:
  Descriptor events_{::inotify_init1(IN_CLOEXEC | IN_NONBLOCK)};
  bool was_read_ = false;
};

}  // namespace jobwarden
