#pragma once

#include <string>
#include <vector>

#include "analysis/import/likwid_tables.hpp"

namespace jobwarden {

/// A file gives each marked region's runtime, but not when it ran. Throws Failure if one of a
/// file's sections could have run inside another, or beside it on other threads.
void require_consecutive_regions(const std::vector<LikwidSection>& sections);

}  // namespace jobwarden
