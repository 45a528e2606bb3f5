#pragma once

#include <vector>

#include "base/core/time.hpp"
#include "base/os/environment.hpp"
#include "guard/relaunch/command_line.hpp"
#include "node/process/lineage.hpp"

/// Ranks of the job that are not below this guard, and would die if those here were killed.
namespace jobwarden {

/// As far as the command and our own environment say. May read PBS's node file.
bool has_other_ranks(const Arguments& command, const Environment& environment);

/// As far as the trainers' launchers have told them.
bool has_other_ranks(const std::vector<Lineage>& trainers);

/// The shortest time after which PyTorch gives up on a rank that stands still.
Duration patience_of_ranks(const Environment& environment);

}  // namespace jobwarden
