#pragma once

#include "analysis/import/labelled_line.hpp"
#include "analysis/import/wide_header.hpp"

namespace jobwarden {

/// A table with a column for the time and one for each metric. Times that count from 0 count from
/// `start`, if there is one.
std::unique_ptr<LabelledFormat> wide_csv_format(const Catalogue& catalogue,
                                                std::vector<ColumnMeaning> columns,
                                                std::optional<Time> start);

}  // namespace jobwarden
