#include "samples/catalogue.hpp"

#include <toml++/toml.h>

#include <algorithm>

#include "core/units.hpp"
#include "samples/formula.hpp"

namespace jobwarden {
namespace {

std::vector<std::string> strings(const toml::table& table, std::string_view key) {
  std::vector<std::string> found;
  if (const auto* array = table[key].as_array()) {
    for (const auto& item : *array) found.push_back(item.value_or(std::string()));
  }
  return found;
}

Metric read_metric(const toml::table& entry) {
  const auto text = [&](std::string_view key) {
    const auto value = entry[key].value<std::string>();
    if (!value) throw Failure("a metric needs a {}", key);
    return *value;
  };
  const auto scope = scope_name.parse(text("scope"));
  if (!scope) throw Failure("'{}' is not a scope", text("scope"));
  Metric metric{.name = text("name"),
                .description = entry["description"].value_or(std::string()),
                .scope = *scope,
                .formulas = strings(entry, "formulas"),
                .unit = text("unit"),
                .json_unit = entry["json_unit"].value_or(text("unit")),
                .core = entry["core"].value_or(false),
                .additive = entry["additive"].value_or(false),
                .min_seconds = entry["min_seconds"].value_or(0.0)};
  if (!unit_factor(metric.unit, metric.json_unit)) {
    throw Failure("{} is not a multiple of {}", metric.json_unit, metric.unit);
  }
  return metric;
}

}  // namespace

Catalogue::Catalogue(std::string_view toml_text) {
  toml::table document;
  try {
    document = toml::parse(toml_text);
  } catch (const toml::parse_error& error) {
    throw Failure("metric catalogue, line {}: {}", error.source().begin.line, error.description());
  }
  for (auto& name : strings(document, "counters")) counters_.insert(std::move(name));
  for (auto& name : strings(document, "gauges")) gauges_.insert(std::move(name));
  const auto* entries = document["metric"].as_array();
  if (entries == nullptr || !entries->is_array_of_tables()) {
    throw Failure("metric catalogue: expected [[metric]] entries");
  }
  for (const auto& entry : *entries) {
    try {
      metrics_.push_back(read_metric(*entry.as_table()));
      for (const auto& formula : metrics_.back().formulas) check_formula(formula);
    } catch (const Failure& failure) {
      throw Failure("metric catalogue, line {}: {}", entry.source().begin.line, failure.what());
    }
  }
}

void Catalogue::check_formula(const std::string& text) const {
  const Formula formula(text, 0);
  if (formula.inputs().empty()) throw Failure("the formula '{}' has no input", text);
  for (const auto& input : formula.inputs()) {
    if (!is_input(input)) throw Failure("'{}' is neither a counter nor a gauge", input);
    if (is_counter(input) != is_counter(formula.inputs().front())) {
      throw Failure("the formula '{}' mixes counters and gauges", text);
    }
  }
}

const Catalogue& Catalogue::built_in() {
  static const Catalogue catalogue(
#include "samples/catalogue.toml.inc"
  );
  return catalogue;
}

const Metric* Catalogue::find(std::string_view name) const {
  const auto found = std::ranges::find(metrics_, name, &Metric::name);
  return found == metrics_.end() ? nullptr : &*found;
}

}  // namespace jobwarden
