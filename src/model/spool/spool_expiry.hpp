#pragma once

#include <cstdint>

#include "base/core/time.hpp"
#include "base/os/files.hpp"

namespace jobwarden {

struct SpoolRetention {
  Duration age{};
  std::uint64_t total_bytes = 0;
};

/// Deletes spools past the age, then the oldest until the rest fit. One in use stays, and a
/// step's go together.
void expire_spools(const Path& folder, const SpoolRetention& retention);

/// Marks a spool as in use until the descriptor is closed.
void hold_spool(int descriptor);

bool is_held(const Path& spool);

}  // namespace jobwarden
