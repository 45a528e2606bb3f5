#pragma once

#include "front/cli/settings.hpp"
#include "guard/policy/guard_options.hpp"

namespace jobwarden {

/// Throws Failure on a broken rule.
GuardOptions guard_options_from(const Settings& settings);

}  // namespace jobwarden
