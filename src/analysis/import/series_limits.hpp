#pragma once

#include <string>

#include "base/core/result.hpp"
#include "model/samples/sample_set.hpp"

namespace jobwarden {

struct SeriesCounts {
  std::size_t nodes = 0;
  std::size_t metrics = 0;
  std::size_t series = 0;  ///< Different pairs of metric and id.
};

/// Throws Failure past the limits. A column of values taken for one of names soon gets there.
void require_few_series(const SeriesCounts& counts, const std::string& input);
void require_few_series(const SampleSet& samples, const std::string& input);

/// Unseen in the file, a control character would silently make another series.
Result<void> check_name(std::string_view name);

}  // namespace jobwarden
