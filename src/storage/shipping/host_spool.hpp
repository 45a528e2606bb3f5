#pragma once

#include "base/core/log.hpp"
#include "base/os/files.hpp"
#include "model/job/job_notice.hpp"

namespace jobwarden {

/// What the scheduler calls a node and its cluster. Empty text is unknown.
struct NodeNames {
  std::string node;
  std::string cluster;
};

/// The folder in which a host keeps what the store has not confirmed.
class HostSpool {
 public:
  /// By default /var/spool/jobwarden, or one in the state folder for a user who lacks that.
  explicit HostSpool(const std::optional<std::string>& option);
  /// The same, for who is going to write there. One in the state folder is made private.
  static HostSpool for_writing(const std::optional<std::string>& option);

  const Path& folder() const { return folder_; }
  Path samples() const { return folder_ / "samples"; }
  Path notices() const { return folder_ / "jobs"; }

  /// For a hook: waits for neither the store nor the disk.
  Result<void> leave(const JobNotice& notice) const;
  /// Oldest first.
  std::vector<Path> waiting_notices() const;
  /// Drops the oldest beyond a limit that takes weeks to reach.
  void bound_notices(const Log& log) const;

  /// A node's hooks are told its names, and pass them on to its agent.
  void note_names(const NodeNames& names) const;
  NodeNames noted_names() const;

 private:
  Path folder_;
};

/// Unique, and sorts by age.
std::string new_spool_file_name();

}  // namespace jobwarden
