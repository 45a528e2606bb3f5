#pragma once

#include <vector>

#include "analysis/aggregate/aggregate.hpp"
#include "analysis/findings/findings.hpp"
#include "front/cli/commands.hpp"
#include "front/cli/showing.hpp"
#include "storage/store/store.hpp"

namespace jobwarden {

AggregateOptions aggregate_options_from(const Settings& settings);
FindingOptions finding_options_from(const Settings& settings);

/// The stored record that a job's figures are to join, if any. It may complete the job's identity.
using FindTarget = std::function<std::optional<ImportTarget>(Job&)>;

/// Reads and aggregates each job in the paths that the options select.
Reports aggregate_recordings(const Settings& settings, const Operands& paths,
                             const FindTarget& find_target = nullptr);

}  // namespace jobwarden
