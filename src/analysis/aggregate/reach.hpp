#pragma once

#include <optional>
#include <span>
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

  /// Calls visit(reading, span) for each that says something about the job.
  void for_each(const auto& visit) {
    // No step that the readings tell is shorter than `shortest_`, so a distance up to this is no
    // gap.
    const Duration no_gap = shortest_ + shortest_ / 2;
    for (std::size_t at = used_.first; at < used_.end; ++at) {
      const Time time = readings_[at].time;
      if (at > used_.first && at + 1 < used_.end) {
        const Duration before = time - readings_[at - 1].time;
        const Duration after = readings_[at + 1].time - time;
        if (before <= no_gap && after <= no_gap) {
          visit(readings_[at], Span{time - before / 2, time + after / 2});
          continue;
        }
      }
      cursor_ = at;
      visit(readings_[at], around(time).value_or(Span()));
    }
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
  Duration spacing(std::size_t after) const;
  bool is_gap_after(std::size_t reading, Duration step) const;
  Duration step_near(std::size_t reading) const;

  std::span<const Reading<double>> readings_;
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
