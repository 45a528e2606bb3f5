#pragma once

#include "base/os/files.hpp"
#include "guard/policy/outcome.hpp"
#include "node/process/helper_news.hpp"

namespace jobwarden {

/// Gathers what could explain the end of a launch.
class CauseFinder {
 public:
  explicit CauseFinder(const Path& sysroot);

  void note_launch();
  void note(const HelperNews& news);
  void note_exit(int code);
  /// To be called about once a second: a cgroup counts its kills, but does not date them.
  void look();

  std::optional<JobCause> cause_of(const Outcome& outcome) const;

 private:
  void count_now();
  std::optional<JobCause> cause_of_failure(int code) const;

  std::optional<Path> kill_counter_;
  std::optional<std::uint64_t> kills_;
  Duration looked_at_{};
  std::optional<Duration> killed_at_;
  bool ran_out_of_memory_ = false;
  std::optional<JobCause> exception_;
};

}  // namespace jobwarden
