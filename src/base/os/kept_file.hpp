#pragma once

#include <string>

#include "base/os/descriptor.hpp"
#include "base/os/files.hpp"

namespace jobwarden {

/// A file of /proc that is read again and again. Opening it is most of the work, so it stays open.
/// Only for those that the kernel makes in one piece: lists such as net/dev come page by page.
class KeptFile {
 public:
  explicit KeptFile(Path path) : path_(std::move(path)) {}

  const Path& path() const { return path_; }

  /// Valid until the next call.
  Result<std::string_view> read();

 private:
  Path path_;
  Descriptor kept_;
  std::string room_;
};

}  // namespace jobwarden
