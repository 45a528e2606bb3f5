#pragma once

#include "guard/policy/guard_options.hpp"
#include "guard/policy/orders.hpp"

namespace jobwarden::policy {

/// When a job is to save although nothing is wrong with it: every so often, and ahead of its end.
class SaveSchedule {
 public:
  explicit SaveSchedule(const GuardOptions& options) : options_(options) {}

  void note_scheduled_end(Duration at) { scheduled_end_ = at; }
  void note_save_time(Duration took) { slowest_save_ = std::max(slowest_save_, took); }
  void note_launch(Duration now);
  /// It was launched that long ago, and has exited after a save. It may have finished by chance.
  void note_exit_after_save(Duration age);
  void begin_period(Duration now) { period_began_ = now; }
  void note_asked(Duration now);
  /// It does not catch the signal yet, so the save ahead of the end is still to come.
  void note_not_ready(Duration now);

  Deadline end() const { return earliest({options_.time_limit, scheduled_end_}); }
  /// From when on the end is near.
  Deadline warning_at() const;
  /// Whether the job is then ended as soon as its work is safe.
  bool ends_the_job() const {
    return options_.requeue || (options_.time_limit && end() == options_.time_limit);
  }

  Deadline periodic_save_at() const;
  Deadline last_save_at() const;

 private:
  const GuardOptions& options_;
  Deadline scheduled_end_;
  Duration slowest_save_{};
  Duration period_began_{};
  Deadline asked_at_;
  Duration not_before_{};
  Duration trial_{};  // For how long the next launch is not asked.
  Deadline trial_ends_;
};

}  // namespace jobwarden::policy
