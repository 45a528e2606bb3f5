#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/core/result.hpp"
#include "model/job/job_report.hpp"
#include "model/samples/counter_events.hpp"
#include "model/samples/reading_limits.hpp"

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
  bool needs_whole_node = false;
  double min_seconds = 0;
  std::string title;  ///< Empty if a site gave its metric none.
};

/// For each label, patterns as a shell has them.
using LabelPatterns = std::map<std::string, std::vector<std::string>>;

/// What a name in somebody else's format is to us; mappings.toml explains the fields.
struct Mapping {
  std::string from;
  std::vector<std::string> to;
  std::string unit;
  bool unit_is_certain = false;
  std::vector<std::string> id_tags;
  std::optional<Scope> scope;
  double weight = 1;
  std::vector<std::string> plus;
  bool summed = false;
  LabelPatterns only;
  LabelPatterns except;
  LabelPatterns needs;
};

class Catalogue {
 public:
  static const Catalogue& built_in();

  /// Takes the metrics, counters and mappings of a TOML file; one with a known name replaces that.
  /// Throws Failure, with the line, if an entry is not valid.
  void extend(std::string_view toml_text, const std::string& file);

  /// Whether a top-level key of a config file is for extend().
  static bool is_section(std::string_view key);

  const std::vector<Metric>& metrics() const { return metrics_; }
  const Metric* find(std::string_view name) const;
  bool is_counter(std::string_view name) const { return counters_.contains(name); }
  bool is_input(std::string_view name) const { return is_counter(name) || gauges_.contains(name); }
  bool knows(std::string_view name) const { return is_input(name) || find(name) != nullptr; }

  /// What people call a metric: its title, or else its name.
  std::string title_of(std::string_view name) const;

  /// Of a metric or an input. Empty for a plain count.
  std::string unit_of(std::string_view name) const;

  /// Of the readings that have this name; not of what a formula makes of others.
  const ReadingLimits& limits_of(std::string_view name) const;

  /// The counters whose events a config file gives.
  const std::vector<CounterEvents>& site_counters() const { return site_counters_; }

  /// It replaces one of the same name.
  Result<void> add_mapping(const std::string& format, const Mapping& mapping);
  /// A format's mappings, the latest first.
  const std::vector<Mapping>& mappings(const std::string& format) const;

  /// A name that is already one of ours maps to itself.
  std::optional<Mapping> mapping_for(const std::string& format, std::string_view name) const;

 private:
  friend class CatalogueReader;

  std::vector<Metric> metrics_;
  std::map<std::string, std::string, std::less<>> counters_;  // Name to unit.
  std::map<std::string, std::string, std::less<>> gauges_;
  std::map<std::string, ReadingLimits, std::less<>> limits_;
  std::vector<CounterEvents> site_counters_;
  std::map<std::string, std::vector<Mapping>> mappings_{
      {"amd_smi", {}},         {"dcgm", {}},          {"job_archive", {}}, {"likwid", {}},
      {"likwid_timeline", {}}, {"line_protocol", {}}, {"nvidia_smi", {}},  {"prometheus", {}},
      {"sysstat", {}},         {"wide_csv", {}}};
};

}  // namespace jobwarden
