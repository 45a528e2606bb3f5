#pragma once

#include "cli/settings.hpp"
#include "policy/guard_options.hpp"

namespace jobwarden {

/// Throws Failure on a broken rule.
GuardOptions guard_options_from(const Settings& settings);

}  // namespace jobwarden
