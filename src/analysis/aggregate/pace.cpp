#include "analysis/aggregate/pace.hpp"

#include <algorithm>

namespace jobwarden {
namespace {

/// What it takes to believe in a wider step: so many distances in a row that are alike, and each
/// `factor` times as long as each of so many others in a row.
struct StepEvidence {
  double factor;
  std::size_t in_a_row;
  std::size_t at_an_end;  ///< Where the series does not return to its other step.
};

void for_each_stretch(std::span<const Duration> distances, const StepEvidence& evidence,
                      const auto& visit) {
  const auto look_at = [&](std::size_t from, std::size_t count) {
    const auto [shortest, longest] = std::ranges::minmax(distances.subspan(from, count));
    visit(from, count, shortest, longest);
  };
  if (distances.size() < 2 * evidence.at_an_end) return;
  look_at(0, evidence.at_an_end);
  look_at(distances.size() - evidence.at_an_end, evidence.at_an_end);
  for (std::size_t from = 0; from + evidence.in_a_row <= distances.size(); ++from)
    look_at(from, evidence.in_a_row);
}

void mark_wider_steps(std::span<const Duration> distances, const StepEvidence& evidence,
                      std::vector<bool>& marks) {
  // Below 1.5, so that gaps of two and of three steps are not alike.
  constexpr double kAlike = 1.4;
  Duration densest = Duration::max();
  for_each_stretch(distances, evidence, [&](auto, auto, Duration, Duration longest) {
    densest = std::min(densest, longest);
  });
  for_each_stretch(distances, evidence,
                   [&](std::size_t from, std::size_t count, Duration shortest, Duration longest) {
                     if (shortest < densest * evidence.factor || longest > shortest * kAlike)
                       return;
                     marks.resize(distances.size());
                     std::fill_n(marks.begin() + static_cast<std::ptrdiff_t>(from), count, true);
                   });
}

}  // namespace

std::vector<bool> find_wider_steps(std::span<const Duration> distances) {
  // The factors leave room for jitter in a step that grew twofold, or fivefold. Lost readings look
  // like the former far more easily, so it has to last longer.
  constexpr double kDoubled = 1.75;
  constexpr StepEvidence kFivefold{.factor = 4, .in_a_row = 3, .at_an_end = 2};
  std::vector<bool> marks;
  if (distances.empty()) return marks;
  const auto [shortest, longest] = std::ranges::minmax(distances);
  if (longest < shortest * kDoubled) return marks;
  const std::size_t lasting = std::clamp<std::size_t>(distances.size() / 3, 4, 8);
  mark_wider_steps(distances, {kDoubled, lasting, lasting}, marks);
  mark_wider_steps(distances, kFivefold, marks);
  return marks;
}

bool is_one_step_with_gaps(std::span<const Duration> distances) {
  if (distances.empty()) return true;
  const Duration step = std::ranges::min(distances);
  std::size_t steps = 0;
  for (const Duration distance : distances) {
    if (is_gap(distance, step)) continue;
    if (distance - step > step / 10) return false;
    ++steps;
  }
  // Else the shortest is an exception, and no step.
  return 3 * steps >= distances.size();
}

}  // namespace jobwarden
