#include "cluster/agent/exposition.hpp"

#include <array>

#include "base/core/units.hpp"
#include "model/samples/label_text.hpp"

namespace jobwarden {
namespace {

struct BaseUnit {
  std::string_view unit;
  std::string_view suffix;
};

constexpr auto kBaseUnits = std::to_array<BaseUnit>({{"B", "_bytes"},
                                                     {"B/s", "_bytes_per_second"},
                                                     {"W", "_watts"},
                                                     {"J", "_joules"},
                                                     {"°C", "_celsius"},
                                                     {"Hz", "_hertz"},
                                                     {"Flop/s", "_per_second"},
                                                     {"1/s", "_per_second"}});

/// The end of the name, and the factor for the values.
std::pair<std::string_view, double> in_base_unit(const std::string& unit) {
  if (unit == "%") return {"_ratio", 0.01};
  for (const auto& [base, suffix] : kBaseUnits) {
    if (const auto factor = unit_factor(unit, base)) return {suffix, *factor};
  }
  return {"", 1};
}

}  // namespace

void Exposition::add(const Metric& metric, std::string_view prefix, const Labels& labels,
                     double value) {
  const auto [suffix, factor] = in_base_unit(metric.unit);
  const std::string help =
      fmt::format("{}{}", metric.description.empty() ? metric.name : metric.description,
                  metric.unit == "%" ? " (here 1 is 100 %)" : "");
  add(fmt::format("{}{}{}", prefix, metric.name, suffix), help, labels, value * factor);
}

void Exposition::add(std::string_view name, std::string_view help, const Labels& labels,
                     double value) {
  // A site's own metric may be called anything.
  std::string full_name = fmt::format("jobwarden_{}", name);
  std::ranges::replace_if(full_name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  Family& family = families_[full_name];
  family.help = printable(help);
  std::ranges::replace(family.help, '\\', '/');
  std::vector<std::string> pairs;
  for (const auto& [key, text] : labels) {
    if (!text.empty()) pairs.push_back(key + "=" + quoted_label(text));
  }
  family.by_labels[pairs.empty() ? "" : "{" + join(pairs, ",") + "}"] = value;
}

std::string Exposition::text() const {
  std::string text;
  for (const auto& [name, family] : families_) {
    text += fmt::format("# HELP {0} {1}\n# TYPE {0} gauge\n", name, family.help);
    for (const auto& [labels, value] : family.by_labels)
      text += fmt::format("{}{} {:.15g}\n", name, labels, value);
  }
  return text;
}

}  // namespace jobwarden
