#pragma once

#include "base/os/descriptor.hpp"
#include "base/os/files.hpp"

namespace jobwarden {

/// Readers see the old file or the whole new one, also after a crash. Pipes and devices, which
/// cannot be replaced, are written to.
class ReplacingFile {
 public:
  ReplacingFile(Path path, Readers readers);
  ReplacingFile(const ReplacingFile&) = delete;
  ReplacingFile& operator=(const ReplacingFile&) = delete;
  ~ReplacingFile();

  Result<void> write(std::string_view bytes);
  Result<void> commit();

 private:
  Result<void> failure(const std::string& reason) const;

  Path path_;
  Path target_;
  Path draft_;  // Empty if the path itself is written to.
  Descriptor file_;
  int open_error_ = 0;
};

}  // namespace jobwarden
