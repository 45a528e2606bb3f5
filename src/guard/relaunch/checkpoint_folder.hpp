#pragma once

#include <compare>
#include <vector>

#include "base/core/time.hpp"
#include "base/os/files.hpp"

/// What in a checkpoint folder looks like a complete checkpoint.
namespace jobwarden {

/// One state of a file or folder. The greater is the newer.
struct FolderEntry {
  Time written;
  Path path;

  bool operator==(const FolderEntry&) const = default;
  /// File times can be coarse; of two with the same, step-10 is later than step-9.
  std::strong_ordering operator<=>(const FolderEntry& other) const;
};

/// The oldest first.
std::vector<FolderEntry> checkpoints_in(const Path& folder);

/// Whether it shows by itself that its writing was not cut short.
bool is_evidently_whole(const Path& checkpoint);

/// The path that its framework takes to load it.
Path path_to_load(const Path& checkpoint);

}  // namespace jobwarden
