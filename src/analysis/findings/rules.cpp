#include "analysis/findings/rules.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "analysis/findings/examinations.hpp"
#include "analysis/findings/job_figures.hpp"
#include "base/core/text.hpp"
#include "model/job/statistic.hpp"
#include "model/samples/formula.hpp"
#include "model/samples/toml_reader.hpp"

namespace jobwarden {
namespace {

constexpr std::string_view kNameLetters = "abcdefghijklmnopqrstuvwxyz0123456789_";

class RuleReader : TomlReader {
 public:
  RuleReader(Rules& rules, const std::string& file, const Catalogue& catalogue)
      : TomlReader(file), rules_(rules), catalogue_(catalogue) {}

  void read(std::string_view toml_text) {
    const toml::table document = parse(toml_text);
    if (const toml::node* section = document.get("findings")) read_sufficiency(table(*section));
    const toml::node* section = document.get("rule");
    if (section == nullptr) return;
    // In the file's order, which `unless` relies on; a TOML table is sorted by name.
    std::map<toml::source_position, std::pair<std::string, const toml::table*>> entries;
    for (const auto& [name, entry] : table(*section))
      entries[name.source().begin] = {std::string(name), &table(entry)};
    for (const auto& [position, entry] : entries) read_rule(entry.first, *entry.second);
  }

 private:
  const toml::table& table(const toml::node& node) const {
    if (!node.is_table()) fail(node, "expected a table, such as [rule.idle_gpu]");
    return *node.as_table();
  }

  std::string text(const toml::node& node) const {
    if (!node.is_string()) fail(node, "expected text");
    return node.as_string()->get();
  }

  double number(const toml::node& node) const {
    const double value = node.is_number() ? node.value_or(0.0) : std::nan("");
    if (!std::isfinite(value)) fail(node, "expected a number");
    return value;
  }

  std::vector<std::string> texts(const toml::node& node) const {
    if (!node.is_array()) return {text(node)};
    std::vector<std::string> items;
    for (const toml::node& item : *node.as_array()) items.push_back(text(item));
    return items;
  }

  void read_sufficiency(const toml::table& section) {
    const std::vector<std::string_view> keys{"min_seconds", "min_values", "min_coverage",
                                             "restart_seconds"};
    Sufficiency& limits = rules_.sufficiency;
    const std::vector fields{&limits.min_seconds, &limits.min_values, &limits.min_coverage,
                             &limits.restart_seconds};
    for (const auto& [key, node] : section) {
      const std::size_t at = position_of(key, node, keys);
      const double most = fields[at] == &limits.min_coverage ? 1 : kLongestSeconds;
      *fields[at] = number(node);
      if (*fields[at] < 0 || *fields[at] > most)
        fail(node, fmt::format("expected a number from 0 to {:g}", most));
    }
  }

  /// False if it is no key that every rule has, and so a threshold.
  bool read_key(Rule& rule, std::string_view key, const toml::node& node) const {
    const std::map<std::string_view, std::string*> text_fields{{"examine", &rule.examine},
                                                               {"when", &rule.when},
                                                               {"message", &rule.message},
                                                               {"action", &rule.action}};
    if (text_fields.contains(key)) {
      *text_fields.at(key) = text(node);
    } else if (key == "unless" || key == "metrics") {
      (key == "unless" ? rule.unless : rule.metrics) = texts(node);
    } else if (key == "min_seconds") {
      rule.min_seconds = number(node);
    } else if (key == "enabled") {
      if (!node.is_boolean()) fail(node, "expected true or false");
      rule.enabled = node.value_or(true);
    } else if (key == "severity") {
      const auto severity = severity_name.parse(text(node));
      if (!severity) fail(node, "expected the severity info, warning or critical");
      rule.severity = *severity;
    } else {
      return false;
    }
    return true;
  }

  void read_rule(const std::string& name, const toml::table& entry) {
    if (!is_one_name(name) || name == "any" || name == "none")
      fail(entry,
           "expected a rule's name in lower-case letters, digits and _, and not any or none");
    auto& list = rules_.list;
    const auto old = std::ranges::find(list, name, &Rule::name);
    Rule rule = old == list.end() ? Rule{.name = name} : *old;
    std::map<std::string, const toml::node*> thresholds;
    for (const auto& [key, node] : entry) {
      if (!read_key(rule, key.str(), node)) thresholds[std::string(key)] = &node;
    }
    if (rule.when.empty() || rule.message.empty() || rule.action.empty()) {
      fail(entry, fmt::format("{} is no known rule, and a new one needs when, message and action",
                              excerpt(name)));
    }
    const Examination* examination = find_examination(rule.examine);
    if (examination == nullptr) fail(entry, excerpt(rule.examine) + " is no examination");
    auto used = names_used(rule, *examination, entry);
    find_arithmetic(rule, *examination, thresholds, used);
    for (const auto& [key, node] : thresholds) {
      if (std::ranges::count(used, key) == 0)
        fail(*node, fmt::format("the rule {} has no threshold {}", name, key));
      rule.thresholds[key] = number(*node);
    }
    for (const auto needed : words(examination->thresholds)) {
      if (!rule.thresholds.contains(std::string(needed)))
        fail(entry, fmt::format("the examination {} needs the threshold {}", rule.examine, needed));
    }
    for (const auto& one : used) {
      if (!is_number(one, rule, *examination) && !is_word(one, *examination))
        fail(entry,
             fmt::format("{} is no threshold, evidence or metric of {}", excerpt(one), name));
    }
    require_numbers_tested(rule, *examination, entry);
    for (const auto& other : rule.unless) {
      if (std::ranges::find(list.begin(), old, other, &Rule::name) == old)
        fail(entry, fmt::format("unless: {} is no rule before {}", excerpt(other), name));
    }
    (old == list.end() ? list.emplace_back() : *old) = std::move(rule);
  }

  std::vector<std::string> names_used(const Rule& rule, const Examination& examination,
                                      const toml::table& entry) const {
    std::vector<std::string> names;
    try {
      names = Formula(rule.when, 0).inputs();
    } catch (const Failure& failure) {
      fail(entry, failure.what());
    }
    if (names.empty()) fail(entry, fmt::format("{} tests nothing", excerpt(rule.when)));
    for (const auto name : words(examination.thresholds)) names.emplace_back(name);
    with_placeholders(rule.message + rule.action, [&](const std::string& inner) {
      if (is_one_name(inner) && inner != "t") names.push_back(inner);
      return std::nullopt;
    });
    return names;
  }

  /// Braces are common in other text, so they hold a formula only if it names a known number.
  /// Adds the names of those formulas to `used`.
  void find_arithmetic(Rule& rule, const Examination& examination,
                       const std::map<std::string, const toml::node*>& new_thresholds,
                       std::vector<std::string>& used) const {
    rule.arithmetic.clear();
    const auto is_known = [&](const std::string& name) {
      return new_thresholds.contains(name) || is_number(name, rule, examination);
    };
    with_placeholders(rule.message + rule.action, [&](const std::string& inner) {
      const auto names =
          is_one_name(inner) && inner != "t" ? std::nullopt : names_in_formula(inner);
      if (names && (std::ranges::any_of(*names, is_known) ||
                    (names->empty() && inner.find('t') != std::string::npos))) {
        rule.arithmetic.insert(inner);
        used.insert(used.end(), names->begin(), names->end());
      }
      return std::nullopt;
    });
  }

  static std::optional<std::vector<std::string>> names_in_formula(const std::string& text) {
    try {
      return Formula(text, 0).inputs();
    } catch (const Failure&) {
      return std::nullopt;
    }
  }

  void require_numbers_tested(const Rule& rule, const Examination& examination,
                              const toml::table& entry) const {
    const Formula condition(rule.when, 0);
    for (const auto& one : condition.inputs()) {
      if (!is_number(one, rule, examination))
        fail(entry, fmt::format("when: {} is text for the message, not a number", excerpt(one)));
    }
  }

  static bool is_word(const std::string& name, const Examination& examination) {
    return std::ranges::count(words(examination.words), name) > 0;
  }

  bool is_number(const std::string& name, const Rule& rule, const Examination& examination) const {
    const auto parts = metric_and_statistic(name);
    const std::string metric(parts ? parts->first : name);
    return rule.thresholds.contains(name) || names_a_request(name) ||
           catalogue_.find(metric) != nullptr || std::ranges::count(rule.metrics, metric) > 0 ||
           std::ranges::count(words(examination.evidence), name) > 0;
  }

  Rules& rules_;
  const Catalogue& catalogue_;
};

}  // namespace

const Rules& Rules::built_in() {
  static const Rules rules = [] {
    Rules ours;
    ours.extend(
#include "analysis/findings/rules.toml.inc"
        , "rules.toml", Catalogue::built_in());
    return ours;
  }();
  return rules;
}

void Rules::extend(std::string_view toml_text, const std::string& file,
                   const Catalogue& catalogue) {
  RuleReader(*this, file, catalogue).read(toml_text);
}

bool is_one_name(std::string_view text) {
  return !text.empty() && text.find_first_not_of(kNameLetters) == std::string_view::npos;
}

std::string with_placeholders(
    std::string_view text,
    const std::function<std::optional<std::string>(const std::string&)>& value_of) {
  const auto pieces = split(text, '{');
  std::string filled(pieces.front());
  for (const auto piece : std::span(pieces).subspan(1)) {
    const auto end = piece.find('}');
    const auto value = end == std::string_view::npos || filled.ends_with('$')
                           ? std::nullopt
                           : value_of(std::string(piece.substr(0, end)));
    if (value) {
      filled.append(*value).append(piece.substr(end + 1));
    } else {
      filled.append("{").append(piece);
    }
  }
  return filled;
}

}  // namespace jobwarden
