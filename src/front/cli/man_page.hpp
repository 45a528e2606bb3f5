#pragma once

#include <string>
#include <string_view>

namespace jobwarden {

/// jobwarden(1), in roff.
std::string man_page(std::string_view version);

}  // namespace jobwarden
