#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "job/job_report.hpp"

namespace jobwarden {

/// One entry of catalogue.toml, which explains the fields.
struct Metric {
  std::string name;
  std::string description;
  Scope scope = Scope::node;
  std::vector<std::string> formulas;
  std::string unit;
  std::string json_unit;
  bool core = false;
  bool additive = false;
  double min_seconds = 0;
};

class Catalogue {
 public:
  /// Throws Failure, with the line, if an entry is not valid.
  explicit Catalogue(std::string_view toml_text);
  static const Catalogue& built_in();

  const std::vector<Metric>& metrics() const { return metrics_; }
  const Metric* find(std::string_view name) const;
  bool is_counter(std::string_view name) const { return counters_.contains(name); }
  bool is_input(std::string_view name) const { return is_counter(name) || gauges_.contains(name); }

 private:
  void check_formula(const std::string& text) const;

  std::vector<Metric> metrics_;
  std::set<std::string, std::less<>> counters_;
  std::set<std::string, std::less<>> gauges_;
};

}  // namespace jobwarden
