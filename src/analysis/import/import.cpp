#include "analysis/import/import.hpp"

#include <algorithm>
#include <array>

#include "base/core/units.hpp"

namespace jobwarden {
namespace {

/// Tools write "kB" and "MB" for KiB and MiB. Where the mapping knows that, it wins.
bool is_mislabelled(const std::string& in_file, const std::string& in_mapping) {
  const double ratio = unit_factor(in_file, in_mapping).value_or(0);
  return ratio > 0.9 && ratio < 1;
}

/// `ours` is empty for a plain count, which bytes or a rate are not.
std::optional<double> factor_into(const std::string& ours, const std::string& name,
                                  const std::string& unit) {
  if (unit.empty()) return 1;
  if (!ours.empty()) return unit_factor(unit, ours);
  return unit == name || unit_factor(unit, "1") ? std::optional(1.0) : std::nullopt;
}

}  // namespace

Target Import::target_for(const std::string& format, const std::string& from,
                          const std::string& own_name, std::string unit) {
  if (const auto mapping = catalogue.mapping_for(format, from)) {
    if (unit.empty() && !mapping->unit_is_certain) {
      const std::string assumed =
          mapping->unit.empty() ? catalogue.unit_of(mapping->to.front()) : mapping->unit;
      if (!assumed.empty() && assumed != "1")
        warn(fmt::format("{}: the input gives no unit; assumed {}", from, assumed));
    }
    if (unit.empty() || is_mislabelled(unit, mapping->unit)) unit = mapping->unit;
    for (const std::string& name : mapping->to) {
      const std::string ours = catalogue.unit_of(name);
      const auto factor = factor_into(ours, name, unit);
      if (!factor) continue;
      mapped_.emplace(from, name);
      const Metric* metric = catalogue.find(name);
      return {name,
              ours,
              *factor * mapping->weight,
              catalogue.is_counter(name),
              mapping,
              metric != nullptr ? metric->scope : Scope::node};
    }
    warn(fmt::format("{}: its unit, {}, is not like that of {}, so it keeps its own name", from,
                     unit, mapping->to.front()));
  }
  return {catalogue.knows(own_name) ? "imported_" + own_name : own_name, unit};
}

void Import::require_memory(std::size_t bytes) const {
  MemoryNeed need{.largest_node = bytes};
  need.throughout += shelf->bytes_in_memory();
  need.nodes_at_once(resources);
}

void Import::warn(const std::string& text) {
  constexpr std::size_t kMost = 50;
  if (warned_.size() > kMost || !warned_.insert(text).second) return;
  samples.warnings.push_back(warned_.size() > kMost ? "the input gave more warnings than these"
                                                    : text);
}

std::optional<Scope> foreign_scope(std::string_view name) {
  if (name == "hwthread" || name == "core") return Scope::cpu;
  if (name == "accelerator") return Scope::gpu;
  if (name == "memoryDomain") return Scope::memory_domain;
  return scope_name.parse(name);
}

bool is_better_scope(Scope one, Scope other, std::optional<Scope> ours) {
  constexpr std::array kFinestFirst{Scope::cpu,    Scope::gpu, Scope::part, Scope::memory_domain,
                                    Scope::socket, Scope::job, Scope::node};
  const auto rank = [&](Scope scope) {
    return std::pair(scope != ours, std::ranges::find(kFinestFirst, scope));
  };
  return rank(one) < rank(other);
}

}  // namespace jobwarden
