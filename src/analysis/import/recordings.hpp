#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "analysis/import/memory_need.hpp"
#include "analysis/import/wide_header.hpp"
#include "analysis/input/text_pieces.hpp"
#include "base/calendar/time_zone.hpp"
#include "base/os/files.hpp"
#include "model/samples/catalogue.hpp"
#include "model/samples/sample_set.hpp"

namespace jobwarden {

struct ReadOptions {
  const Catalogue& catalogue;
  TimeZone zone = TimeZone::utc();  ///< For times that name none.
  std::optional<std::string> node;  ///< For files that name none.
  std::optional<Time> start;        ///< For files that have no times.
  /// If set, is told which file is being read and how far.
  std::function<void(const std::string& name, double share)> progress;
  Resources resources;
  std::optional<Time> end;                ///< Like `start`.
  std::optional<std::string> usual_node;  ///< Like `node`, if no file names any.
  std::vector<std::string> regions;       ///< Those of LIKWID's that make up the job; none for all.
  std::vector<ColumnMeaning> columns;
  std::size_t piece_bytes = kPieceBytes;
};

/// Reads one job's input, with its readings sorted. Throws Failure.
using RecordingReader = std::function<Recording()>;

struct FoundRecordings {
  std::vector<RecordingReader> readers;
  bool is_collection = false;  ///< Several jobs, or a folder that could have held several.
};

/// Tells the formats apart by content. Each job archive and each spool is a job of its own; all
/// other files together are one. The readers refer to `options`.
FoundRecordings find_recordings(const std::vector<Path>& paths, const ReadOptions& options);

}  // namespace jobwarden
