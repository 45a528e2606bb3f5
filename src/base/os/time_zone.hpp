#pragma once

#include <string_view>

#include "base/core/result.hpp"

namespace jobwarden {

/// Makes "UTC", "+01:00" or a name such as "Europe/Oslo" this process's local time.
Result<bool> set_time_zone(std::string_view zone);

}  // namespace jobwarden
