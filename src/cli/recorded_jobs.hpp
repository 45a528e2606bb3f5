#pragma once

#include <vector>

#include "aggregate/aggregate.hpp"
#include "cli/commands.hpp"
#include "cli/showing.hpp"
#include "findings/findings.hpp"
#include "store/store.hpp"

namespace jobwarden {

AggregateOptions aggregate_options_from(const Settings& settings);
FindingOptions finding_options_from(const Settings& settings);

/// The stored record that a job's figures are to join, if any. It may complete the job's identity.
using FindTarget = std::function<std::optional<ImportTarget>(Job&)>;

/// Reads and aggregates each job in the paths that the options select.
Reports aggregate_recordings(const Settings& settings, const Operands& paths,
                             const FindTarget& find_target = nullptr);

}  // namespace jobwarden
