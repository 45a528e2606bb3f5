#pragma once

#include "base/os/files.hpp"
#include "model/job/run_status.hpp"

namespace jobwarden {

/// The folder beside a run's spool through which it is watched and steered, from any host that
/// shares it. The run writes its status there, and others leave errands. Any call can hang.
class LiveFolder {
 public:
  explicit LiveFolder(Path spool);

  const Path& path() const { return path_; }
  Path spool() const;
  bool exists() const;
  /// Whether this process's user may steer the run.
  bool is_ours() const;

  Result<void> write(const RunStatus& status) const;
  std::optional<RunStatus> status() const;

  Result<void> leave(const Errand& errand) const;
  void withdraw(const std::string& errand) const;
  /// Those that this process's user or root has left.
  std::vector<Errand> errands() const;

 private:
  Path path_;
};

}  // namespace jobwarden
