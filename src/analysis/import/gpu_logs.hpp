#pragma once

#include <string>
#include <vector>

#include "analysis/import/gpu_log_header.hpp"
#include "analysis/import/gpu_rows.hpp"
#include "analysis/import/import.hpp"

namespace jobwarden {

/// What a log says of the time of its rows.
enum class LogClock : std::uint8_t { dated, time_of_day, none };

/// The readings of one host's GPUs in one file.
struct GpuLog {
  struct Card {
    std::string uuid;   ///< Empty if unknown.
    std::string label;  ///< Its index, or what else the log calls it.
    ByName<GaugeTrack> tracks;
  };

  std::string file;
  std::string node;  ///< Empty if the file does not say.
  GpuTool tool = GpuTool::query;
  LogClock clock = LogClock::dated;  ///< Unless dated, the times count from 0.
  std::string time_of_day;           ///< Of time 0, as "10:00:00".
  std::vector<Card> cards;
};

/// `log`, which has no cards yet, once for each host that these are on: two cards with the same
/// index are not on one. Throws Failure with the line.
std::vector<GpuLog> logs_of_hosts(const GpuLog& log, std::vector<GpuRows> cards,
                                  const std::vector<Target>& metrics, Import& import);

/// Adds the logs to the import so that each card counts once, however many files it is in. Throws
/// Failure where two logs could be of the same cards or of others.
void add_gpu_logs(std::vector<GpuLog> logs, std::optional<Time> start, Import& import);

}  // namespace jobwarden
