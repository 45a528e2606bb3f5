#include "node/sources/pmu.hpp"

#include <algorithm>

#include "base/core/text.hpp"
#include "node/sources/topology.hpp"

namespace jobwarden {
namespace {

constexpr const char* kUnits = "sys/bus/event_source/devices";

/// Such as cpu_core and cpu_atom, which a hybrid processor has instead of cpu.
bool is_a_kind_of_core(const Path& unit) {
  std::error_code ignored;
  return unit.filename().native().starts_with("cpu_") &&
         std::filesystem::exists(unit / "cpus", ignored);
}

std::uint32_t type_of_unit(const Path& unit) {
  return parse_number<std::uint32_t>(read_value(unit / "type")).value_or(0);
}

/// A format such as "config:0-7,32-35" takes the value's bits from the lowest up.
Result<void> encode_term(const Path& unit, const std::string& term, std::uint64_t value,
                         PmuEvent& event) {
  const std::string format =
      term.starts_with("config") ? term + ":0-63" : read_value(unit / "format" / term);
  const auto sides = split(format, ':');
  constexpr auto kWords = std::to_array<std::string_view>({"config", "config1", "config2"});
  const auto* word = std::ranges::find(kWords, sides.front());
  if (word == kWords.end()) return because("the PMU {} has no term '{}'", event.pmu, term);
  for (const int bit : parse_cpu_list(sides.back())) {
    event.config.at(word - kWords.begin()) |= (value & 1U) << (bit % 64);
    value >>= 1U;
  }
  if (value != 0) return because("the value of '{}' is too wide for the PMU {}", term, event.pmu);
  return {};
}

Result<PmuEvent> encode(const Path& unit, const EventSpec& spec) {
  PmuEvent event{
      unit.filename(), type_of_unit(unit), {}, parse_cpu_list(read_value(unit / "cpumask"))};
  if (is_a_kind_of_core(unit)) {
    event.cores = parse_cpu_list(read_value(unit / "cpus"));
    event.on_every_kind = spec.pmu == "cpu";
  }
  auto terms = spec.terms;
  if (!spec.name.empty()) {
    const auto named =
        EventSpec::parse(fmt::format("{}/{}/", event.pmu, read_value(unit / "events" / spec.name)));
    if (!named || named->terms.empty())
      return because("the PMU {} has no event '{}'", event.pmu, spec.name);
    terms = named->terms;
  }
  for (const auto& [term, value] : terms) {
    if (const auto encoded = encode_term(unit, term, value, event); !encoded)
      return tl::unexpected(encoded.error());
  }
  return event;
}

bool is_named(std::string_view unit, std::string_view pmu) {
  if (!pmu.ends_with("_N")) return unit == pmu;
  pmu.remove_suffix(1);
  return unit.starts_with(pmu) && parse_number<unsigned>(unit.substr(pmu.size()));
}

std::vector<PmuEvent> resolve_generic(const Path& sysroot, const EventSpec& spec,
                                      const GenericEvent& generic) {
  const PmuEvent plain{spec.pmu, generic.type, {generic.config}, {}, generic.only_in_kernel};
  if (spec.pmu != "hardware") return {plain};
  std::vector<PmuEvent> events;
  for (const Path& unit : entries_of(sysroot / kUnits)) {
    if (!is_a_kind_of_core(unit)) continue;
    PmuEvent& event = events.emplace_back(plain);
    event.pmu = unit.filename();
    event.config[0] |= std::uint64_t{type_of_unit(unit)} << 32U;
    event.cores = parse_cpu_list(read_value(unit / "cpus"));
  }
  return events.empty() ? std::vector{plain} : events;
}

}  // namespace

bool has_core_pmu(const Path& sysroot) {
  return std::ranges::any_of(entries_of(sysroot / kUnits), [](const Path& unit) {
    return unit.filename() == "cpu" || is_a_kind_of_core(unit);
  });
}

Result<std::vector<PmuEvent>> resolve_event(const Path& sysroot, const EventSpec& spec) {
  if (const GenericEvent* generic = spec.generic()) return resolve_generic(sysroot, spec, *generic);
  std::vector<PmuEvent> events;
  for (const Path& unit : entries_of(sysroot / kUnits)) {
    if (!is_named(unit.filename().native(), spec.pmu) &&
        !(spec.pmu == "cpu" && is_a_kind_of_core(unit)))
      continue;
    auto event = encode(unit, spec);
    if (!event) return tl::unexpected(event.error());
    events.push_back(*std::move(event));
  }
  if (events.empty()) return because("the kernel offers no PMU {}", spec.pmu);
  return events;
}

}  // namespace jobwarden
