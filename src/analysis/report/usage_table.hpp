#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "model/job/job_totals.hpp"

namespace jobwarden {

/// The columns of the CSV and the fields of the JSON, after the keys.
std::vector<std::pair<std::string_view, std::optional<double>>> usage_fields(const UsageRow& row,
                                                                             const Tariff& tariff);

/// A column for people. A figure that leaves out some jobs ends with kPartialMark.
struct UsageColumn {
  std::string_view heading;
  std::string_view unit;
  std::string_view title;          ///< Set if the total is a leading figure.
  std::vector<std::string> cells;  ///< One for each row, and then the total's.
  bool is_basic = false;           ///< In the first of the terminal's two tables.
};
constexpr char kPartialMark = '*';

/// Without the further ones in which no row has a figure.
std::vector<UsageColumn> usage_columns(const Usage& usage);

/// "Node type".
std::string usage_heading(UsageKey key);

std::string usage_text(const Usage& usage);
std::string usage_csv(const Usage& usage);

}  // namespace jobwarden
