#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/os/descriptor.hpp"
#include "base/os/files.hpp"

namespace jobwarden {

using NameParts = std::set<std::string>;

/// The runs of letters and digits.
NameParts parts_of(std::string name);
/// Those of the arguments that a checkpoint may be named after.
NameParts parts_of_arguments(const std::vector<std::string>& argv);

/// The file through which the guards of jobs that share a checkpoint folder know of each other.
/// Its locks are fcntl's, which unlike flock's reach other nodes on every shared file system.
class FolderLock {
 public:
  /// Creates the file, in a folder that exists.
  explicit FolderLock(const Path& folder);

  /// False while another guard has the turn. It lasts until this is destroyed.
  Result<bool> take_turn() const;

  /// Marks the beginning of a turn, and gives that time by the file system's clock.
  std::optional<Time> stamp() const;
  static std::optional<Time> last_stamp(const Path& folder);

  /// Announces a job that is going to use the folder.
  void join();
  /// Whether another has been there at any time since join().
  bool had_company() const;

  /// This job is going to load a checkpoint whose name has these parts of its arguments. Jobs that
  /// have one of them too may use the same name, and with none any job may.
  void reserve(const NameParts& parts) const;
  bool is_reserved_against(const NameParts& arguments) const;

 private:
  Descriptor file_;
  int open_error_;
  std::int64_t size_when_joined_ = 0;
  bool met_another_ = false;
};

/// When it was last written; nothing if it is not there.
std::optional<Time> time_of_writing(const Path& path);

}  // namespace jobwarden
