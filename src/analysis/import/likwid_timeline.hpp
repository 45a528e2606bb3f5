#pragma once

#include "analysis/import/import.hpp"

/// What `likwid-perfctr -t` prints: a row for each interval, with each of a group's values for each
/// CPU.
namespace jobwarden {

bool is_timeline_header(std::string_view line);

/// Its node is left empty. Throws Failure with the line.
Undated read_likwid_timeline(Input& input, Import& import);

}  // namespace jobwarden
