#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/import.hpp"
#include "formats/input.hpp"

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
  std::string region;
  bool is_zen2 = false;
  std::vector<std::string> cpus;
  std::vector<double> seconds;  ///< 0 for a thread that never entered the region.
  std::vector<LikwidEvent> events;
  std::vector<double> printed_bandwidth;  ///< In MB/s. Empty if the group has none.
};

bool is_likwid_line(std::string_view line);

/// From likwid-perfctr's drawn tables or its CSV. Throws Failure with the line.
std::vector<LikwidSection> read_likwid_tables(Input& input, Import& import);

}  // namespace jobwarden
