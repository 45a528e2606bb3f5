#pragma once

#include <functional>
#include <string>

namespace jobwarden {

/// Takes a line for the user, or for a service's log.
using Log = std::function<void(const std::string&)>;

}  // namespace jobwarden
