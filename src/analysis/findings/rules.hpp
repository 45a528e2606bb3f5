#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "model/job/finding.hpp"
#include "model/samples/catalogue.hpp"

namespace jobwarden {

/// How much data it takes to judge a job; rules.toml explains the fields.
struct Sufficiency {
  double min_seconds = 0;
  double min_values = 1;
  double min_coverage = 0;
  double restart_seconds = 0;
};

/// One entry of rules.toml.
struct Rule {
  std::string name;
  bool enabled = true;
  Severity severity = Severity::warning;
  std::string examine;
  std::string when;
  std::vector<std::string> unless;
  std::vector<std::string> metrics;  ///< Those it uses that the catalogue does not know.
  std::optional<double> min_seconds;
  std::map<std::string, double> thresholds;
  std::string message;
  std::string action;
  std::set<std::string> arithmetic;  ///< The formulas that those two have between braces.
};

struct Rules {
  Sufficiency sufficiency;
  std::vector<Rule> list;

  static const Rules& built_in();

  /// Takes the rules of a TOML file. For a known rule, only the keys given change. Throws Failure,
  /// with the line, if an entry is not valid.
  void extend(std::string_view toml_text, const std::string& file, const Catalogue& catalogue);

  /// Whether a top-level key of a config file is for extend().
  static bool is_section(std::string_view key) { return key == "rule" || key == "findings"; }
};

/// Whether it is lower-case letters, digits and _ alone.
bool is_one_name(std::string_view text);

/// Replaces each pair of braces for whose content there is a value. Those of ${HOME} are text.
std::string with_placeholders(
    std::string_view text,
    const std::function<std::optional<std::string>(const std::string&)>& value_of);

}  // namespace jobwarden
