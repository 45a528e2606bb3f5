#pragma once

#include <set>
#include <string>
#include <vector>

#include "analysis/import/likwid_tables.hpp"

namespace jobwarden {

/// The output of likwid-perfctr. A group may count only some of a counter's events, and the rest
/// may be in a later file.
class LikwidReader {
 public:
  /// `regions` are those that make up the job; none for all.
  LikwidReader(Import& import, std::vector<std::string> regions)
      : import_(import), regions_(std::move(regions)) {}

  /// Throws Failure with the line.
  void read(Input& input);
  /// Those that the files name, some of them several times.
  std::vector<std::string> nodes() const;
  void finish();

 private:
  struct Run {
    std::vector<std::string> files;
    std::vector<LikwidSection> sections;
  };

  ByName<Run> runs_by_node();

  Import& import_;
  std::vector<std::string> regions_;
  std::set<std::string> regions_seen_;
  std::vector<Run> runs_;  // One for each file.
};

}  // namespace jobwarden
