#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "model/job/job_totals.hpp"

namespace jobwarden {

/// The columns of the CSV and the fields of the JSON, after the key.
std::vector<std::pair<std::string_view, std::optional<double>>> usage_fields(const UsageRow& row);

std::string usage_text(const Usage& usage);
std::string usage_csv(const Usage& usage);

}  // namespace jobwarden
