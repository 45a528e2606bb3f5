#pragma once

#include <optional>
#include <set>

#include "os/files.hpp"

namespace jobwarden {

/// Finds the checkpoint that "{checkpoint}" stands for.
class CheckpointFolder {
 public:
  explicit CheckpointFolder(Path folder) : folder_(std::move(folder)) {}

  Path sentinel() const { return folder_ / ".supervisor_checkpoint_done"; }

  /// The job was killed without an acknowledgement: what it wrote since `asked` may be half done.
  void distrust_writes_since(std::filesystem::file_time_type asked);

  bool written_since(std::filesystem::file_time_type time) const;
  std::optional<Path> newest_complete() const;

 private:
  using Version = std::pair<std::filesystem::file_time_type, Path>;
  std::vector<Version> candidates() const;

  Path folder_;
  std::set<Version> distrusted_;
};

}  // namespace jobwarden
