#pragma once

#include "analysis/import/labelled_line.hpp"
#include "model/samples/catalogue.hpp"

/// A table with a column for the time and one for each metric.
namespace jobwarden {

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

/// The line's headings in lower case, with their units and without, if it is such a table's header.
std::optional<std::vector<std::string>> wide_headings(std::string_view line,
                                                      const std::vector<ColumnMeaning>& columns);

std::unique_ptr<LabelledFormat> wide_csv_format(const Catalogue& catalogue,
                                                const std::vector<ColumnMeaning>& columns);

}  // namespace jobwarden
