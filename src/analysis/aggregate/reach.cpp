#include "analysis/aggregate/reach.hpp"

#include <algorithm>
#include <array>

#include "model/samples/stowed_tracks.hpp"

namespace jobwarden {

Reach::Reach(const GaugeTrack& track, Span job, Duration stated_step, bool all_within_job)
    : times_(times_of(track)), job_(job), fixed_step_(stated_step) {
  const auto count_of = [&](const auto& is_early) -> std::size_t {
    return std::ranges::partition_point(times_, is_early) - times_.begin();
  };
  own_ = {count_of([&](Time time) { return time < job.start; }),
          count_of([&](Time time) { return time <= job.end || all_within_job; })};
  // Fewer cannot tell a gap from the step.
  constexpr std::size_t kEnough = 4;
  if (own_.size() >= kEnough || own_.size() == times_.size()) {
    telling_ = own_;
  } else if (fixed_step_ == Duration::zero()) {
    telling_ = {0, times_.size()};
  }
  judge_pace();
  use_neighbours();
}

void Reach::judge_pace() {
  if (own_.size() < 2) return;
  const auto own = std::span(times_).subspan(own_.first, own_.size());
  Duration shortest = Duration::max();
  Duration longest{};
  for (std::size_t at = 1; at < own.size(); ++at) {
    shortest = std::min(shortest, own[at] - own[at - 1]);
    longest = std::max(longest, own[at] - own[at - 1]);
  }
  if (telling_.first == own_.first && telling_.end == own_.end) shortest_ = shortest;
  if (shortest_ == longest) {
    // The usual case, in which no reading needs a look at its neighbourhood.
    fixed_step_ = shortest;
    telling_ = {};
  }
  if (longest - shortest <= shortest / 10) return;  // One step, with jitter.
  std::vector<Duration> distances(own.size() - 1);
  for (std::size_t at = 0; at < distances.size(); ++at) distances[at] = own[at + 1] - own[at];
  wider_steps_ = find_wider_steps(distances);
  if (!wider_steps_.empty()) {
    pace_ = Pace::changing;
  } else if (!is_one_step_with_gaps(distances)) {
    pace_ = Pace::uneven;
  }
}

void Reach::use_neighbours() {
  used_ = own_;
  const bool lies_between = own_.size() == 0;
  if (own_.first > 0 && (lies_between || !is_gap_after(own_.first - 1, step_near(own_.first))))
    --used_.first;
  if (own_.end < times_.size() &&
      (lies_between || !is_gap_after(own_.end - 1, step_near(own_.end - 1))))
    ++used_.end;
  cursor_ = used_.first;
}

std::optional<Span> Reach::around(Time time) {
  while (cursor_ < used_.end && times_[cursor_] < time) ++cursor_;
  if (cursor_ == used_.end || times_[cursor_] != time) return std::nullopt;
  const Duration step = step_near(cursor_);
  const auto towards = [&](std::size_t other, Duration to_edge) {
    const std::size_t earlier = std::min(other, cursor_);
    if (used_.contains(other) && !is_gap_after(earlier, step)) return spacing(earlier) / 2;
    if (own_.contains(other) || is_gap(to_edge, step)) return step / 2;
    return std::max(to_edge, Duration::zero());
  };
  // Before the first reading, the position wraps to one that no range contains.
  return Span{time - towards(cursor_ - 1, time - job_.start),
              time + towards(cursor_ + 1, job_.end - time)};
}

bool Reach::is_gap_after(std::size_t reading, Duration step) const {
  const bool is_wider_step = own_.contains(reading) && reading - own_.first < wider_steps_.size() &&
                             wider_steps_[reading - own_.first];
  return !is_wider_step && is_gap(spacing(reading), step);
}

Duration Reach::step_near(std::size_t reading) const {
  if (telling_.size() < 2) return fixed_step_;
  constexpr std::size_t kEachSide = 5;
  std::array<Duration, 2 * kEachSide> nearby{};
  reading = std::clamp(reading, telling_.first, telling_.end - 1);
  const std::size_t first = reading - std::min(reading - telling_.first, kEachSide);
  const std::span distances =
      std::span(nearby).first(std::min(reading + kEachSide, telling_.end - 1) - first);
  for (std::size_t at = 0; at < distances.size(); ++at) distances[at] = spacing(first + at);
  const auto middle = distances.begin() + std::ssize(distances) / 2;
  std::ranges::nth_element(distances, middle);
  return *middle;
}

}  // namespace jobwarden
