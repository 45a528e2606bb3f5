#pragma once

#include <string>

#include "analysis/import/likwid_tables.hpp"
#include "base/core/result.hpp"

namespace jobwarden {

/// Whether the event counts one of the memory channels of a Zen to Zen3.
bool is_dram_channel(std::string_view event);

enum class BandwidthSource : std::uint8_t { counts, printed };

/// Where the memory bandwidth is to come from when that many of those channels were counted, or why
/// it is unknown.
Result<BandwidthSource> bandwidth_source(const LikwidSection& section, std::size_t channels);

/// What LIKWID's printed bandwidth has to be multiplied by.
double printed_bandwidth_factor(const LikwidSection& section);

}  // namespace jobwarden
