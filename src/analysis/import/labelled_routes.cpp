#include "analysis/import/labelled_routes.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>

#include "base/core/text.hpp"
#include "base/core/units.hpp"

namespace jobwarden {
namespace {

using Unmapped = LabelledKind::Unmapped;

// These say what a reading is, where, or in what state, but not of which device.
constexpr auto kNoIdentity =
    std::to_array<std::string_view>({"host", "hostname", "node", "cluster", "unit", "type",
                                     "source", "group", "pstate", "compute_mode", "lid"});

bool is_selected(const Mapping& mapping, const LabelledLine& line) {
  const auto matches = [&](const auto& rule) {
    const std::string value(line.label(rule.first));
    return std::ranges::any_of(rule.second, [&](const std::string& pattern) {
      return ::fnmatch(pattern.c_str(), value.c_str(), 0) == 0;
    });
  };
  return std::ranges::all_of(mapping.only, matches) &&
         std::ranges::none_of(mapping.except, matches);
}

/// A table with a row for each GPU or CPU repeats what holds for the whole node.
bool is_repeated_in_rows(Scope rows, const Target& target) {
  if (!target.mapping || rows == Scope::part) return false;
  if (rows == Scope::gpu) return target.scope != Scope::gpu;
  return target.name.starts_with("mem_") && target.scope == Scope::node;
}

std::string id_in(const LabelledKind& kind, const LabelledLine& line, const Target& target,
                  std::optional<Scope> typed) {
  std::vector<std::string> parts;
  for (const auto& key : target.mapping ? target.mapping->id_tags : std::vector<std::string>()) {
    if (!line.label(key).empty()) parts.emplace_back(line.label(key));
  }
  if (!parts.empty() || kind.unmapped == Unmapped::left_out) return join(parts, "/");
  auto labels = line.labels;
  std::ranges::sort(labels, {}, &LabelledLine::Label::key);
  for (const auto& [key, value] : labels) {
    const bool identifies = key == "type" ? !typed : std::ranges::count(kNoIdentity, key) == 0;
    if (identifies && (key != "type-id" || typed != Scope::node)) parts.emplace_back(value);
  }
  return join(parts, "/");
}

std::pair<Scope, std::string> place_of(const LabelledKind& kind, const LabelledLine& line,
                                       const Target& target, std::string_view part) {
  if (line.label("cpu") == "cpu-total") return {Scope::node, ""};
  auto typed = foreign_scope(line.label("type"));
  std::string id = id_in(kind, line, target, typed);
  if (kind.unmapped == Unmapped::named && typed) {
    if (is_repeated_in_rows(*typed, target)) id.clear();
    if (id.empty() || typed == Scope::part) typed.reset();
  }
  if (!part.empty()) id += (id.empty() ? "" : "/") + std::string(part);
  if (!part.empty() && !typed && target.name.starts_with("cpu_usage_")) typed = Scope::cpu;
  if (typed) return {*typed, id};
  if (!target.mapping) return {id.empty() ? Scope::node : Scope::part, id};
  const Scope scope = target.mapping->scope.value_or(target.scope.value_or(Scope::node));
  return {id.empty() && scope != Scope::gpu && scope != Scope::job ? Scope::node : scope, id};
}

}  // namespace

std::string name_of_field(const LabelledLine& line, const LabelledLine::Field& field, char joint) {
  if (line.measurement.empty()) return std::string(field.name);
  if (field.name == "value") return std::string(line.measurement);
  return fmt::format("{}{}{}", line.measurement, joint, field.name);
}

std::vector<LabelledRoutes::Meaning> LabelledRoutes::find_meanings(const LabelledKind& kind,
                                                                   const std::string& name,
                                                                   const std::string& shown,
                                                                   const std::string& unit) {
  const Catalogue& catalogue = import_.catalogue;
  std::vector<Meaning> found;
  for (const Mapping& mapping : catalogue.mappings(kind.mappings)) {
    if (mapping.to.empty()) continue;
    if (mapping.from.starts_with(name + "#"))
      found.push_back({import_.target_for(kind.mappings, mapping.from, shown, unit)});
    if (std::ranges::count(mapping.plus, name) == 0) continue;
    const Target sum = import_.target_for(
        kind.mappings, mapping.from, mapping.from,
        mapping.unit.empty() ? catalogue.unit_of(mapping.to.front()) : mapping.unit);
    if (!sum.is_counter && sum.mapping) found.push_back({sum, true});
  }
  // A site may also map the name that a report shows.
  const auto is_listed = [&](const Catalogue& in, const std::string& from) {
    return std::ranges::count(in.mappings(kind.mappings), from, &Mapping::from) > 0;
  };
  const bool by_shown = !is_listed(catalogue, name) && is_listed(catalogue, shown) &&
                        !is_listed(Catalogue::built_in(), shown);
  const Target own = import_.target_for(kind.mappings, by_shown ? shown : name, shown, unit);
  if (unit.empty()) note_rate_hint(own, name, kind.mappings);
  if (!own.mapping && found.empty() && kind.unmapped != Unmapped::kept)
    unmapped_[&kind].insert(name);
  if (own.mapping || kind.unmapped != Unmapped::left_out) found.push_back({own});
  return found;
}

void LabelledRoutes::note_rate_hint(const Target& target, const std::string& name,
                                    const char* format) {
  if (!target.is_counter || !target.mapping || target.mapping->to.size() < 2) return;
  const std::string& rate = target.mapping->to.back();
  rate_hints_[target.name] = fmt::format(
      R"(if {0} is a rate, put "{0}" = {{ to = "{1}", unit = "{2}" }} under [mapping.{3}])", name,
      rate, import_.catalogue.unit_of(rate), format);
}

Result<std::vector<Outlet>> LabelledRoutes::outlets_of(const LabelledKind& kind,
                                                       const LabelledLine& line,
                                                       const LabelledLine::Field& field,
                                                       const std::string& node) {
  const std::string name = name_of_field(line, field, '.');
  const std::string unit(field.unit.empty() ? line.label("unit") : field.unit);
  const auto [known, is_new] = meanings_.try_emplace({kind.mappings, name, unit});
  if (is_new) known->second = find_meanings(kind, name, name_of_field(line, field, '_'), unit);
  std::vector<Outlet> outlets;
  for (const auto& [target, is_addend] : known->second) {
    const auto& mapping = target.mapping;
    if (mapping && !is_selected(*mapping, line)) continue;
    if (mapping) note_needs(*mapping, line);
    auto [scope, id] = place_of(kind, line, target, field.part);
    if (scope == Scope::gpu && !line.label("index").empty())
      id = import_.gpu_ids.id_for(node, std::string(line.label("uuid")), id);
    const bool is_incomplete =
        mapping && !target.is_counter && (mapping->summed || !mapping->plus.empty());
    const std::string& group = is_incomplete ? mapping->from : target.name;
    const std::string& usual_unit = units_.try_emplace(group, target.unit).first->second;
    const auto factor = unit_factor(target.unit, usual_unit);
    if (!factor)
      return because("{} has the unit '{}' here, and '{}' before", name, target.unit, usual_unit);
    const std::string addend = is_addend ? "+" + name : "";
    const auto [number, is_first] =
        numbers_.try_emplace({group, is_incomplete, scope, addend}, routes_.size());
    if (is_first) routes_.push_back({group, target, scope, is_incomplete, addend, &kind});
    if (is_first) routes_.back().target.unit = usual_unit;
    outlets.push_back({number->second, std::move(id), target.factor * *factor});
  }
  return outlets;
}

void LabelledRoutes::note_needs(const Mapping& mapping, const LabelledLine& line) {
  for (const auto& [label, values] : mapping.needs) {
    for (const std::string& value : values)
      needed_[fmt::format("{}{{{}=\"{}\"}}", mapping.from, label, value)] |=
          line.label(label) == value;
  }
}

void LabelledRoutes::require_needed() const {
  for (const auto& [series, is_there] : needed_) {
    if (!is_there)
      throw Failure(
          "the input lacks {}, without which the others give wrong shares; ask for them all",
          series);
  }
}

void LabelledRoutes::warn_of_unmapped() {
  std::set<std::string> warnings;
  for (const auto& [kind, names] : unmapped_) {
    const std::vector<std::string> all(names.begin(), names.end());
    warnings.insert(
        kind->unmapped == Unmapped::named
            ? fmt::format("these columns are not mapped, so no rule reads them: {}; --column "
                          "'HEADING=METRIC:UNIT' maps one",
                          printable(join(all, ", ")))
            : fmt::format("left out, since [mapping.{}] does not have them: {}", kind->mappings,
                          printable(name_some(all))));
  }
  for (const std::string& text : warnings) import_.warn(text);
}

}  // namespace jobwarden
