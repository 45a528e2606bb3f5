#pragma once

#include <sys/types.h>

#include <optional>

namespace jobwarden {

/// The user who has the other end of a TCP connection, if the kernel knows of one.
std::optional<uid_t> user_at_other_end(int socket);

}  // namespace jobwarden
