#pragma once

#include <string>

#include "base/os/channel.hpp"
#include "base/os/spawn.hpp"

namespace jobwarden {

/// The keeper or the probe: the jobwarden program, started again in another role. It is executed
/// rather than forked, because a library's host has threads and maybe a CUDA context.
struct HelperProcess {
  Child child;
  Channel channel;
};

/// `options.argv` is filled in. Throws Failure.
HelperProcess start_helper(const std::string& role, SpawnOptions options);

/// In the helper: takes the role's name and returns the channel numbered in its arguments.
Channel become_helper(const std::string& role, const std::string& channel_number);

/// Closes all descriptors above standard error but these.
void close_other_descriptors(std::initializer_list<int> kept);

}  // namespace jobwarden
