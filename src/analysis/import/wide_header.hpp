#pragma once

#include "analysis/input/numbers.hpp"
#include "model/samples/catalogue.hpp"

/// What the columns of a wide CSV are.
namespace jobwarden {

inline constexpr const char* kWideFormat = "wide_csv";

/// What --column says of a heading.
struct ColumnMeaning {
  std::string heading;  ///< In lower case.
  std::string meaning;  ///< A metric, or a word for the time, the node or an id.
  std::string unit;
};

/// From lines such as "Power Used=gpu_power:W".
Result<std::vector<ColumnMeaning>> parse_columns(std::string_view lines);

/// The catalogue with those that name a metric among its mappings. Throws Failure.
Catalogue with_columns(Catalogue catalogue, const std::vector<ColumnMeaning>& columns);

struct WideColumn {
  enum class Role : std::uint8_t { value, time, date, node, id, ignored };

  std::string heading;  ///< In lower case.
  std::string name;     ///< Without its unit.
  std::string unit;
  Role role = Role::value;
  std::string_view scope;  ///< Of an id.
};

struct WideHeader {
  /// Nothing unless it has a column for the time, and one for values.
  static std::optional<WideHeader> parse(std::string_view line,
                                         const std::vector<ColumnMeaning>& meanings);

  /// Nothing unless the line below the header is a row of units. A unit in a heading stays.
  std::optional<WideHeader> with_units(std::string_view line) const;

  std::optional<std::size_t> position(WideColumn::Role role) const;

  char separator = ',';
  std::vector<WideColumn> columns;
};

/// `meanings`, and what the first rows show of the other columns: "gpu" may be a card's number or
/// its load. Throws Failure if the column for the time has none.
std::vector<ColumnMeaning> meanings_by_rows(std::string_view start, const std::string& file,
                                            std::vector<ColumnMeaning> meanings);

/// Nothing if it is no unit of time.
std::optional<double> seconds_in_unit(std::string_view unit);

std::string as_one_word(std::string name);

}  // namespace jobwarden
