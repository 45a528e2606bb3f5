#pragma once

#include "analysis/report/watch_frame.hpp"

namespace jobwarden {

/// A heading and a line for each of the job's GPUs. Of more than `most`, the hottest are shown.
/// A bare table has nothing but their lines.
std::vector<std::string> gpu_lines(const WatchedJob& job, std::size_t most, bool is_bare,
                                   const FrameStyle& style);

}  // namespace jobwarden
