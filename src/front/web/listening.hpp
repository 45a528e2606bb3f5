#pragma once

#include <cstdint>

#include "base/os/descriptor.hpp"
#include "base/os/files.hpp"

namespace jobwarden {

/// On 127.0.0.1. Port 0 is any that is free.
Result<Descriptor> listen_on_loopback(std::uint16_t port);
std::uint16_t port_of(const Descriptor& socket);

/// Only its owner and its group can connect. It takes the place of one that nobody listens on.
Result<Descriptor> listen_on_path(const Path& path);

}  // namespace jobwarden
