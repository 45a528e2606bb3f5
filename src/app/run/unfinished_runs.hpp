#pragma once

#include <memory>

#include "analysis/findings/rules.hpp"
#include "model/samples/catalogue.hpp"
#include "storage/store/store_location.hpp"

namespace jobwarden {

struct RunRecovery {
  const Catalogue& catalogue;
  const Rules& rules;
  std::function<void(const std::string&)> warn;
};

/// Opens a store for reading. Runs that were killed are stored first, as interrupted, and those
/// still going appear in it as they stand. With `id`, other runs are left alone. Null if there is
/// neither a store nor a run.
std::unique_ptr<Store> open_with_unfinished_runs(const RunRecovery& recovery,
                                                 const StoreLocation& location,
                                                 const std::optional<std::string>& id);

}  // namespace jobwarden
