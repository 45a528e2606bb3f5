#pragma once

#include <map>
#include <string>

#include "analysis/import/common_scope.hpp"
#include "analysis/import/line_protocol_parser.hpp"
#include "analysis/import/series_limits.hpp"
#include "analysis/input/input.hpp"

namespace jobwarden {

bool is_protocol_line(std::string_view line);

/// InfluxDB line protocol, as Telegraf and cc-metric-collector write it. Which scope of a metric
/// to keep, and which readings are one round, is known only after the last file.
class LineProtocolReader {
 public:
  /// `unnamed_node` is for the lines that name none.
  LineProtocolReader(Import& import, std::string unnamed_node);

  /// Throws Failure with the line.
  void read(Input& input);
  void finish();

 private:
  struct Gathered {
    Target target;
    ByScope by_scope;
  };

  struct Destination {
    Target target;
    const Target* also_added_to = nullptr;
  };

  Result<void> add_line(std::string_view text, const Input& input);
  const Destination& destination_of(const ProtocolLine& line, const std::string& field);
  Result<void> add_field(const ProtocolLine& line, const std::string& field, std::string_view value,
                         Time time, const std::string& node);
  Gathered& gathered_for(const Target& target);

  bool settle(Gathered& gathered, const SampleSet& names);
  const ByName<GaugeTrack>* series_of(const std::string& name, Scope scope,
                                      const std::string& node) const;
  void complete_values();
  void leave_out_rates(SampleSet& samples);

  Import& import_;
  std::string unnamed_node_;
  std::vector<std::string> files_;
  std::map<std::pair<std::string, std::string>, Destination> destinations_;  // By name and unit.
  ByName<Target> sums_;             // By the names that a mapping's `plus` adds to them.
  ByName<std::string> rate_hints_;  // For the counters that may be rates.
  ByName<Gathered> gathered_;
  ByName<Gathered> incomplete_;  // By their own name: those that a mapping adds to or divides.
  SeriesCounts counts_;
  std::size_t time_digits_ = 0;
};

}  // namespace jobwarden
