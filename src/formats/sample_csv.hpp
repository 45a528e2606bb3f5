#pragma once

#include "formats/import.hpp"
#include "formats/input.hpp"

namespace jobwarden {

bool is_sample_csv_header(std::string_view line);

/// Adds the rows of a `time,node,metric,id,value` table, unsorted. Throws Failure with the line.
void read_sample_csv(Input& input, Import& import);

}  // namespace jobwarden
