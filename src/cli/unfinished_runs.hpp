#pragma once

#include <memory>

#include "cli/settings.hpp"
#include "store/store_location.hpp"

namespace jobwarden {

/// Opens a store for reading. Runs that were killed are stored first, as interrupted, and those
/// still going appear in it as they stand. With `id`, other runs are left alone. Null if there is
/// neither a store nor a run.
std::unique_ptr<Store> open_with_unfinished_runs(const Settings& settings,
                                                 const StoreLocation& location,
                                                 const std::optional<std::string>& id);

}  // namespace jobwarden
