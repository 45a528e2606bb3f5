#pragma once

#include "formats/import.hpp"
#include "formats/input.hpp"

namespace jobwarden {

bool is_likwid_line(std::string_view line);

/// The tables or the `-O` CSV of likwid-perfctr. Its regions and groups, which have no times, are
/// laid end to end. Throws Failure with the line.
void read_likwid(Input& input, Import& import);

}  // namespace jobwarden
