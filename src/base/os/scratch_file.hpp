#pragma once

#include <cstdint>
#include <span>

#include "base/os/descriptor.hpp"

namespace jobwarden {

/// A file with no name in $TMPDIR, made by the first append. Errors throw Failure.
class ScratchFile {
 public:
  /// Returns their offset.
  std::uint64_t append(std::span<const std::byte> bytes);
  /// Several threads may read at once.
  void read(std::uint64_t offset, std::span<std::byte> bytes) const;

 private:
  Descriptor file_;
  std::uint64_t size_ = 0;
};

}  // namespace jobwarden
