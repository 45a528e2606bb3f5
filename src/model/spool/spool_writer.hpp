#pragma once

#include <cstdint>
#include <optional>

#include "base/os/descriptor.hpp"
#include "base/os/files.hpp"
#include "model/spool/spool_format.hpp"

namespace jobwarden {

/// Appends records to a run's spool, each with one write, so that a crash loses none.
class SpoolWriter {
 public:
  /// `header` is an encoded RunHeader. Records go to the `overflow` descriptor once the file cannot
  /// be written, or from the start if the path is empty.
  SpoolWriter(const Path& path, int overflow, std::string header);

  void append(const SpoolRecord& record);

  /// Of the file and the overflow together, an earlier writer's records included.
  std::uint64_t size() const { return size_; }

  /// Why the file was given up. Returned once.
  std::optional<std::string> take_problem() { return std::exchange(problem_, std::nullopt); }

 private:
  Result<void> open_file();
  void write(std::string_view bytes);
  void give_up_file(const std::string& reason);

  Path path_;
  Descriptor file_;
  int overflow_;
  std::string header_;
  std::uint64_t size_ = 0;
  std::uint64_t file_size_ = 0;  // While it is written.
  Duration synced_at_ = monotonic_now();
  std::optional<std::string> problem_;
};

/// The sample interval that keeps a spool under its cap: it doubles with each sixteenth that is
/// used, so each sixteenth lasts twice as long as the one before. Nothing once the cap is reached.
std::optional<Duration> widened_step(Duration step, std::uint64_t size, std::uint64_t cap);

}  // namespace jobwarden
