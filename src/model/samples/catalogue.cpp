#include "model/samples/catalogue.hpp"

#include <algorithm>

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
