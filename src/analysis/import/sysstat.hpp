#pragma once

#include "analysis/import/labelled_line.hpp"

/// What sysstat's `sadf` prints: tables with -d, and otherwise a line for each value.
namespace jobwarden {

bool is_sadf_line(std::string_view line);
std::unique_ptr<LabelledFormat> sadf_format();

}  // namespace jobwarden
