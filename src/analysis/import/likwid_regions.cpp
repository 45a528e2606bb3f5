#include "analysis/import/likwid_regions.hpp"

#include <algorithm>
#include <cmath>

#include "base/core/text.hpp"

namespace jobwarden {
namespace {

/// The position of one's CPU among the other's, if it entered both regions.
std::optional<std::size_t> same_cpu(const LikwidSection& one, std::size_t cpu,
                                    const LikwidSection& other) {
  const std::size_t at = std::ranges::find(other.cpus, one.cpus[cpu]) - other.cpus.begin();
  return at < other.cpus.size() && one.seconds[cpu] > 0 && other.seconds[at] > 0 ? std::optional(at)
                                                                                 : std::nullopt;
}

/// On each thread that entered both, `inner` took less time and counted no more of anything. So
/// it holds as well where they have no thread in common.
bool may_lie_within(const LikwidSection& inner, const LikwidSection& outer) {
  for (std::size_t cpu = 0; cpu < inner.cpus.size(); ++cpu) {
    const auto at = same_cpu(inner, cpu, outer);
    if (!at) continue;
    if (inner.seconds[cpu] >= outer.seconds[*at]) return false;
    for (std::size_t row = 0; row < inner.events.size(); ++row) {
      const double count = inner.events[row].counts[cpu];
      if (!level_unit(inner.events[row].counter) && std::isfinite(count) &&
          count > outer.events[row].counts[*at])
        return false;
    }
  }
  return true;
}

}  // namespace

void require_consecutive_regions(const std::vector<LikwidSection>& sections) {
  for (const LikwidSection& inner : sections) {
    for (const LikwidSection& outer : sections) {
      // Only one group counts at a time.
      if (inner.node != outer.node || inner.region == outer.region || inner.region.empty() ||
          outer.region.empty() ||
          !std::ranges::equal(inner.events, outer.events, {}, &LikwidEvent::name,
                              &LikwidEvent::name) ||
          !may_lie_within(inner, outer))
        continue;
      throw Failure(
          "{}: the region {} may be nested inside {} or overlap it, which the file does not say; "
          "name those that follow each other, as --regions {} or --regions {}",
          inner.where, excerpt(inner.region), excerpt(outer.region),
          quoted_for_shell(printable(outer.region)),
          quoted_for_shell(printable(outer.region + "," + inner.region)));
    }
  }
}

}  // namespace jobwarden
