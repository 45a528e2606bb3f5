#pragma once

#include "analysis/import/gpu_log_header.hpp"
#include "analysis/import/import.hpp"
#include "analysis/input/csv_row.hpp"
#include "analysis/input/numbers.hpp"

namespace jobwarden {

/// Splits the rows under one header of a GPU log. Each thread has a copy.
class GpuRowParser {
 public:
  /// It refers to the parser and to the line.
  struct Row {
    std::string_view node;
    std::string_view uuid;
    std::string_view label;
    std::string_view model;
    std::string_view time;  ///< As much of the date and time as the row has.
    std::string_view last_cell;
    std::vector<double> values;  ///< By the number of their metric. NaN is a missing reading.
    std::vector<std::string> warnings;
  };

  GpuRowParser() = default;
  explicit GpuRowParser(GpuLogHeader header);

  const GpuLogHeader& header() const { return header_; }
  bool has_times() const { return clock_.has_value(); }
  bool has_columns() const { return !columns_.empty(); }
  /// Whether the two would read a row alike.
  bool is_like(const GpuRowParser& other) const;

  /// dmon's second header line.
  void take_units(std::string_view line);
  /// Adds those that are new to `metrics`, the file's. Throws Failure if there are none.
  void choose_columns(Import& import, const std::string& file, std::vector<Target>& metrics);

  /// False if the line is blank, or about something else than a GPU.
  Result<bool> split(std::string_view line);
  /// After a split.
  Result<const Row*> parse();

 private:
  struct Column {
    std::size_t at = 0;
    std::size_t metric = 0;
    double factor = 1;
    std::string unit;  // As it may follow a number.
    bool is_mapped = false;
    bool is_celsius = false;
    bool is_throttle = false;
  };

  Result<double> value_in(std::string_view cell, const std::string& unit);
  Result<void> take_values();
  std::string_view time_text();
  std::string_view cell(std::optional<std::size_t> at) const {
    return at ? cells_.cells()[*at] : std::string_view();
  }

  GpuLogHeader header_;
  std::optional<std::size_t> node_;
  std::optional<std::size_t> uuid_;
  std::optional<std::size_t> label_;
  std::optional<std::size_t> model_;
  std::optional<std::size_t> clock_;
  std::optional<std::size_t> date_;
  std::vector<Column> columns_;
  DecimalMark decimal_mark_{','};
  CsvRow cells_;
  std::string joined_time_;
  Row row_;
};

}  // namespace jobwarden
