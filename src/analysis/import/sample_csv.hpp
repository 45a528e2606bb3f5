#pragma once

#include "analysis/import/import.hpp"
#include "analysis/import/packed_readings.hpp"
#include "analysis/input/text_pieces.hpp"

namespace jobwarden {

/// Adds the rows of a `time,node,metric,id,value` table to `readings`; `import` gets the warnings
/// and the times. Throws Failure with the line.
void read_sample_csv(Input& input, Import& import, PackedReadings& readings,
                     const PieceOptions& options);

}  // namespace jobwarden
