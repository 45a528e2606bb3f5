#pragma once

#include "analysis/findings/rules.hpp"
#include "model/samples/catalogue.hpp"
#include "model/samples/node_types.hpp"
#include "storage/store/store_location.hpp"

namespace jobwarden {

struct RunRecovery {
  const Catalogue& catalogue;
  const Rules& rules;
  std::function<void(const std::string&)> warn;
  const NodeTypes* node_types = nullptr;
  bool only_looks = false;  ///< Killed runs are returned too, and nothing is written.
};

/// The report so far of the run with that spool, or of its whole step. Nothing if it cannot be
/// made.
std::optional<JobReport> report_of_running(const RunRecovery& recovery, const Path& spool);

/// Stores the runs that were killed, as interrupted. Returns those that are still going, as they
/// stand, and any that could not be stored. With `id`, other runs are left alone.
std::vector<JobReport> recover_runs(const RunRecovery& recovery, const StoreLocation& location,
                                    const std::optional<std::string>& id);

}  // namespace jobwarden
