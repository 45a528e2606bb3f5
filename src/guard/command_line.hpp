#pragma once

#include <optional>
#include <string>
#include <vector>

#include "os/environment.hpp"

/// Reading and changing the job's command line.
namespace jobwarden {

using Arguments = std::vector<std::string>;

/// Each option of `extra` replaces the same option in the command, or else is appended.
Arguments with_arguments(Arguments command, const Arguments& extra);

bool has_checkpoint_placeholder(const Arguments& arguments);

/// Fills in "{checkpoint}". With no checkpoint to name, no argument is left.
Arguments with_checkpoint(Arguments arguments, const std::optional<std::string>& checkpoint);

/// Whether the command is a shell script that never looks at its arguments. May read the script.
bool ignores_arguments(const Arguments& command);

/// Whether the job has ranks on other nodes, which a restart here would leave behind.
bool spans_nodes(const Arguments& command, const Environment& environment);

}  // namespace jobwarden
