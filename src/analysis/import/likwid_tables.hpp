#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/import/import.hpp"
#include "analysis/input/input.hpp"

namespace jobwarden {

/// What one hardware counter counted, on each CPU.
struct LikwidEvent {
  std::string where;
  std::string name;
  std::string counter;         ///< As "PMC0" or "MBOX3C1".
  std::vector<double> counts;  ///< NaN where LIKWID has none, infinite where it ran backwards.
};

/// One group in one region. Its lists have an entry for each CPU.
struct LikwidSection {
  std::string where;
  std::string region;     ///< Empty outside the marker mode.
  std::string processor;  ///< Its name and its type.
  std::vector<std::string> cpus;
  std::vector<double> seconds;  ///< 0 for a thread that never entered the region.
  std::vector<LikwidEvent> events;
  std::vector<double> printed_bandwidth;  ///< In MB/s. Empty if the group has none.
  std::string node;                       ///< Empty unless likwid-mpirun names it.
};

/// The unit of a counter that shows a level, where the others count.
std::optional<std::string> level_unit(std::string_view counter);

bool is_likwid_line(std::string_view line);

/// From the drawn tables or the CSV of likwid-perfctr or likwid-mpirun. Throws Failure with the
/// line.
std::vector<LikwidSection> read_likwid_tables(Input& input, Import& import);

}  // namespace jobwarden
