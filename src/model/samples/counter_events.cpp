#include "model/samples/counter_events.hpp"

#include <linux/perf_event.h>

#include <array>

#include "base/core/text.hpp"

namespace jobwarden {
namespace {

constexpr auto kGenericEvents = std::to_array<GenericEvent>({
    {"hardware", "cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
    {"hardware", "instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
    {"hardware", "cache-references", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES},
    {"hardware", "cache-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES},
    {"hardware", "branches", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS},
    {"hardware", "branch-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES},
    {"hardware", "L1-dcache-loads", PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_L1D},
    {"hardware", "L1-dcache-load-misses", PERF_TYPE_HW_CACHE,
     PERF_COUNT_HW_CACHE_L1D | (PERF_COUNT_HW_CACHE_RESULT_MISS << 16U)},
    {"software", "cpu-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK},
    {"software", "task-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK},
    {"software", "page-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS},
    {"software", "context-switches", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES, true},
    {"software", "cpu-migrations", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS, true},
});

/// Nothing is wrong with an event of another PMU until a node lacks it.
Result<EventSpec> check_generic(const EventSpec& spec) {
  std::vector<std::string_view> names;
  for (const auto& generic : kGenericEvents) {
    if (generic.pmu == spec.pmu) names.push_back(generic.name);
  }
  if (names.empty() || spec.generic() != nullptr) return spec;
  return because("there is no {} event {}; the nearest is {}", spec.pmu, excerpt(spec.name),
                 names[nearest_name(spec.name, names)]);
}

std::optional<std::uint64_t> parse_code(std::string_view text) {
  if (!text.starts_with("0x")) return parse_number<std::uint64_t>(text);
  std::uint64_t value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data() + 2, end, value, 16);
  return error == std::errc{} && stop == end ? std::optional(value) : std::nullopt;
}

}  // namespace

Result<EventSpec> EventSpec::parse(std::string_view text) {
  const auto wrong = [&] {
    return because(
        "expected an event such as cpu/event=0xc0,umask=0x01/ or hardware/cycles/, found {}",
        excerpt(text));
  };
  const auto weighted = split(text, '*');
  const auto parts = split(trim(weighted.back()), '/');
  const auto weight =
      weighted.size() == 1 ? 1 : parse_number<std::uint64_t>(trim(weighted.front()));
  if (!weight || *weight == 0 || weighted.size() > 2 || parts.size() < 2 || parts[0].empty() ||
      parts[1].empty() || parts.size() > 3 || (parts.size() == 3 && !parts[2].empty())) {
    return wrong();
  }
  EventSpec spec{*weight, std::string(parts[0])};
  if (parts[1].find('=') == std::string_view::npos) {
    spec.name = parts[1];
    return check_generic(spec);
  }
  for (const auto term : split(parts[1], ',')) {
    const auto sides = split(term, '=');
    const auto value = sides.size() == 1 ? 1 : parse_code(trim(sides.back()));
    if (!value || sides.size() > 2) return wrong();
    spec.terms.emplace_back(trim(sides.front()), *value);
  }
  return check_generic(spec);
}

const GenericEvent* EventSpec::generic() const {
  for (const auto& event : kGenericEvents) {
    if (event.pmu == pmu && event.name == name) return &event;
  }
  return nullptr;
}

}  // namespace jobwarden
