#pragma once

#include "app/doctor/check.hpp"
#include "model/samples/catalogue.hpp"
#include "storage/store/store_location.hpp"

namespace jobwarden {

/// Reads each sensor and counter as `run` would.
Checks examine_node(const Path& sysroot, const Catalogue& catalogue);

/// Creates nothing.
Check examine_store(const Result<StoreLocation>& location);

}  // namespace jobwarden
