#pragma once

#include "analysis/import/import.hpp"
#include "analysis/import/packed_readings.hpp"
#include "analysis/input/input.hpp"

namespace jobwarden {

struct SampleCsvOptions {
  std::size_t threads = 1;
  /// With its readings, a thread's share of the text fits its core's own cache.
  std::size_t bytes_at_once = std::size_t{256} << 10U;
};

/// Adds the rows of a `time,node,metric,id,value` table to `readings`; `import` gets the warnings
/// and the times. Throws Failure with the line.
void read_sample_csv(Input& input, Import& import, PackedReadings& readings,
                     const SampleCsvOptions& options);

}  // namespace jobwarden
