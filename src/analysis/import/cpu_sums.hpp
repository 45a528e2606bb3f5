#pragma once

#include <functional>
#include <optional>
#include <string>

#include "model/samples/sample_set.hpp"

namespace jobwarden {

/// One node's series of a name of cc-metric-collector's, in one scope. Null if there are none.
using FindSeries = std::function<const ByName<GaugeTrack>*(const std::string& name, Scope scope)>;

/// cc-metric-collector gives a node's cpu_user and cpu_system as sums over its CPUs; until 2022 it
/// gave their mean. Returns what to divide them by, if the node's other readings tell.
std::optional<double> cpus_in_sum(const FindSeries& find);

/// Makes percentages of the readings.
void divide_by_cpus(GaugeTrack& track, double cpus);

}  // namespace jobwarden
