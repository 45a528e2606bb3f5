#pragma once

#include "analysis/import/import.hpp"

namespace jobwarden {

/// Of the readings that have a value; 0 if none has.
double mean_of_readings(const GaugeTrack& track);

/// Adds to each reading the one of `addend` that is of the same round. Without one it is missing.
/// The sum is loaded afterwards.
void add_readings(GaugeTrack& sum, const GaugeTrack& addend);

/// ClusterCockpit's sites mostly define flops_any as 2 * flops_dp + flops_sp. Where the import has
/// those two, their sum becomes `flops`, and flops_any keeps its own name.
void count_each_flop_once(Import& import);

}  // namespace jobwarden
