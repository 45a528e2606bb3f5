#pragma once

#include "doctor/check.hpp"
#include "samples/catalogue.hpp"
#include "store/store_location.hpp"

namespace jobwarden {

/// Reads each sensor and counter as `run` would.
Checks examine_node(const Path& sysroot, const Catalogue& catalogue);

/// Creates nothing.
Check examine_store(const Result<StoreLocation>& location);

}  // namespace jobwarden
