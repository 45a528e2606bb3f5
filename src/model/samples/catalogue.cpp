#include "model/samples/catalogue.hpp"

#include <algorithm>
#include <cmath>

#include "base/core/text.hpp"
#include "base/core/units.hpp"

namespace jobwarden {

const Catalogue& Catalogue::built_in() {
  static const Catalogue catalogue = [] {
    Catalogue made;
    made.extend(
#include "model/samples/catalogue.toml.inc"
        , "catalogue.toml");
    made.extend(
#include "model/samples/mappings.toml.inc"
        , "mappings.toml");
    return made;
  }();
  return catalogue;
}

const Metric* Catalogue::find(std::string_view name) const {
  const auto found = std::ranges::find(metrics_, name, &Metric::name);
  return found == metrics_.end() ? nullptr : &*found;
}

std::string Catalogue::title_of(std::string_view name) const {
  const Metric* metric = find(name);
  return metric == nullptr || metric->title.empty() ? std::string(name) : metric->title;
}

std::string Catalogue::unit_of(std::string_view name) const {
  if (const Metric* metric = find(name)) return metric->unit;
  const auto& inputs = is_counter(name) ? counters_ : gauges_;
  const auto found = inputs.find(name);
  return found == inputs.end() ? "" : found->second;
}

const ReadingLimits& Catalogue::limits_of(std::string_view name) const {
  static const ReadingLimits none;
  const auto found = limits_.find(name);
  return found == limits_.end() ? none : found->second;
}

Result<void> Catalogue::add_mapping(const std::string& format, const Mapping& mapping) {
  if (!std::isfinite(mapping.weight)) return because("expected a finite weight");
  bool unit_fits = mapping.unit.empty() || mapping.to.empty();
  for (const auto& name : mapping.to) {
    if (!knows(name)) {
      std::vector<std::string_view> names;
      names.reserve(metrics_.size());
      for (const Metric& metric : metrics_) names.emplace_back(metric.name);
      for (const auto* inputs : {&counters_, &gauges_}) {
        for (const auto& [input, unit] : *inputs) names.emplace_back(input);
      }
      return because("'{}' is no metric, counter or gauge; the nearest is {}", printable(name),
                     names[nearest_name(name, names)]);
    }
    const std::string ours = unit_of(name);
    unit_fits = unit_fits || unit_factor(mapping.unit, ours.empty() ? "1" : ours);
  }
  if (!unit_fits) {
    const std::string& name = mapping.to.front();
    if (unit_of(name).empty())
      return because("{} is a plain count, not in {}; 'weight' scales it", name, mapping.unit);
    return because("{} is in {}, and {} is no multiple of that", name, unit_of(name), mapping.unit);
  }
  auto& listed = mappings_.at(format);
  std::erase_if(listed, [&](const Mapping& old) { return old.from == mapping.from; });
  listed.insert(listed.begin(), mapping);
  return {};
}

const std::vector<Mapping>& Catalogue::mappings(const std::string& format) const {
  return mappings_.at(format);
}

std::optional<Mapping> Catalogue::mapping_for(const std::string& format,
                                              std::string_view name) const {
  const auto& listed = mappings(format);
  if (const auto found = std::ranges::find(listed, name, &Mapping::from); found != listed.end()) {
    return found->to.empty() ? std::nullopt : std::optional(*found);
  }
  if (!knows(name)) return std::nullopt;
  return Mapping{std::string(name), {std::string(name)}, unit_of(name)};
}

}  // namespace jobwarden
