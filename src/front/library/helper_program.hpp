#pragma once

#include <string>

namespace jobwarden {

/// The jobwarden program that belongs to this library, which provides the keeper and the probe.
std::string find_helper_program();

}  // namespace jobwarden
