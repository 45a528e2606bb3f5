#pragma once

#include "formats/input.hpp"
#include "samples/catalogue.hpp"
#include "samples/sample_set.hpp"

namespace jobwarden {

/// Adds the rows of a `time,node,metric,id,value` table, unsorted. Throws Failure with the line.
void read_sample_csv(Input& input, const Catalogue& catalogue, SampleSet& samples);

}  // namespace jobwarden
