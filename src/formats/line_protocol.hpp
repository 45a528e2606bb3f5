#pragma once

#include <map>
#include <string>

#include "formats/common_scope.hpp"
#include "formats/input.hpp"
#include "formats/line_protocol_parser.hpp"
#include "formats/series_limits.hpp"

namespace jobwarden {

bool is_protocol_line(std::string_view line);

/// InfluxDB line protocol, as Telegraf and cc-metric-collector write it. Which scope of a metric
/// to keep, and which readings are one round, is known only after the last file.
class LineProtocolReader {
 public:
  explicit LineProtocolReader(Import& import) : import_(import) {}

  /// Throws Failure with the line.
  void read(Input& input);
  void finish();

 private:
  struct Gathered {
    Target target;
    ByScope by_scope;
  };

  Result<void> add_line(std::string_view text, const Input& input);
  const Target& target_of(const ProtocolLine& line, const std::string& field);
  Result<void> add_field(const ProtocolLine& line, const std::string& field, std::string_view value,
                         Time time, const std::string& node);

  Import& import_;
  std::map<std::pair<std::string, std::string>, Target> targets_;  // By name and unit.
  ByName<std::string> rate_hints_;  // For the counters that may be rates.
  ByName<Gathered> gathered_;
  SeriesCounts counts_;
  std::size_t time_digits_ = 0;
};

}  // namespace jobwarden
