#pragma once

#include <functional>
#include <span>
#include <string>

#include "base/os/files.hpp"

namespace jobwarden {

/// Fills the start of `room`, which has at least a character's size, and returns how much of it: 0
/// at the end. Throws Failure.
using ByteStream = std::function<std::size_t(std::span<char> room)>;

/// Takes the share of a file that has been read, from 0 to 1.
using ReadProgress = std::function<void(double)>;

/// A file or standard input ("-"), unpacked from gzip or zstd and turned from UTF-16 into UTF-8
/// where its content asks for that. `name` is for messages.
ByteStream open_byte_stream(const Path& path, const std::string& name,
                            const ReadProgress& progress);

}  // namespace jobwarden
