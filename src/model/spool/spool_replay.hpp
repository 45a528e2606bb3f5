#pragma once

#include <string_view>

#include "model/samples/sample_set.hpp"
#include "model/spool/spool_format.hpp"

namespace jobwarden {

/// The readings of a run's spool, dated by the monotonic clock. Damage becomes a warning. The job
/// ends at the last reading, and its state is unknown. `look` is shown each record on the way.
Recording replay_spool(std::string_view bytes,
                       const std::function<void(const SpoolRecord&)>& look = nullptr);

void apply_share(const NodeShare& share, NodeSamples& node, InputFacts& facts);

}  // namespace jobwarden
