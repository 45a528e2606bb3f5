#pragma once

#include "base/os/descriptor.hpp"
#include "model/spool/spool_format.hpp"
#include "storage/shipping/host_spool.hpp"

namespace jobwarden {

inline constexpr std::string_view kSealedSegment = ".segment";

/// An agent's spool of samples: files that are written once, sealed, shipped and deleted.
class SegmentWriter {
 public:
  /// Seals what an agent that crashed left open. Throws Failure if another agent has the folder.
  SegmentWriter(Path folder, std::uint64_t cap, Log log);

  /// With one write, so that a crash loses nothing.
  void append(const SpoolRecord& record);
  /// Hands what was written to the shipper, and drops the oldest segments beyond the cap.
  void seal();

 private:
  bool write(const SpoolRecord& record);
  void drop_oldest();
  /// False for one that only a later jobwarden can read, and so may drop.
  bool count_as_lost(std::string_view segment);
  void count_lost(const SpoolRecord& record);

  Path folder_;
  std::uint64_t cap_;
  Log log_;
  Descriptor lock_;
  Path open_path_;
  Descriptor open_file_;
  std::uint64_t open_size_ = 0;
  std::optional<SampleLoss> unrecorded_loss_;
  bool cannot_write_ = false;
};

}  // namespace jobwarden
