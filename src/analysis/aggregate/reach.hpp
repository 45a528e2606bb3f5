#pragma once

#include <optional>
#include <vector>

#include "analysis/aggregate/pace.hpp"
#include "model/samples/sample_set.hpp"

namespace jobwarden {

/// How far the readings of a gauge reach in time. The step is taken from the neighbourhood, so
/// jitter and a change of the sample interval are not mistaken for gaps.
///
/// It is the job's own readings that tell the step. A file may hold days around the job, and a
/// worker loads one reading on either side: both must come to the same figures.
class Reach {
 public:
  /// `stated_step`, which may be 0, serves where the job has too few readings to tell. With
  /// `all_within_job`, those stamped after its end are its own too.
  Reach(const GaugeTrack& track, Span job, Duration stated_step, bool all_within_job);

  Pace pace() const { return pace_; }
  /// The number of readings that may say something about the job.
  std::size_t size() const { return used_.size(); }

  /// To be called with rising times, each one of the track's. Nothing for a reading that says
  /// nothing about the job.
  std::optional<Span> around(Time time);

  bool uses(std::size_t position) const { return used_.contains(position); }

  /// The time that a used reading stands for.
  Span span_at(std::size_t at) {
    if (at > used_.first && at + 1 < used_.end) {
      const Duration before = spacing(at - 1);
      const Duration after = spacing(at);
      // No step that the readings tell is shorter than `shortest_`.
      if (!is_gap(before, shortest_) && !is_gap(after, shortest_))
        return {times_[at] - before / 2, times_[at] + after / 2};
    }
    cursor_ = at;
    return around(times_[at]).value_or(Span());
  }

 private:
  /// Positions in the track, without `end`.
  struct Range {
    std::size_t first = 0;
    std::size_t end = 0;

    std::size_t size() const { return end - first; }
    bool contains(std::size_t at) const { return first <= at && at < end; }
  };

  void judge_pace();
  void use_neighbours();
  Duration spacing(std::size_t after) const { return times_[after + 1] - times_[after]; }
  bool is_gap_after(std::size_t reading, Duration step) const;
  Duration step_near(std::size_t reading) const;

  std::vector<Time> times_;
  Span job_;
  Duration fixed_step_;  // Unless there are readings that tell.
  Duration shortest_{};
  Range own_;      // Within the job.
  Range used_;     // With the neighbours that are no gap away.
  Range telling_;  // Those whose distances give the step.
  std::vector<bool> wider_steps_;
  Pace pace_ = Pace::even;
  std::size_t cursor_ = 0;
};

}  // namespace jobwarden
