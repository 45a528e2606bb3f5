#pragma once

#include <functional>
#include <vector>

#include "os/files.hpp"
#include "samples/catalogue.hpp"
#include "samples/sample_set.hpp"

namespace jobwarden {

/// Reads one job's input, with its readings sorted. Throws Failure.
using RecordingReader = std::function<Recording()>;

struct FoundRecordings {
  std::vector<RecordingReader> readers;
  bool is_collection = false;  ///< Several jobs, or a folder that could have held several.
};

/// Tells the formats apart by content. Each job archive and each spool is a job of its own; all
/// sample files together are one.
FoundRecordings find_recordings(const std::vector<Path>& paths, const Catalogue& catalogue);

}  // namespace jobwarden
