#pragma once

#include <string>
#include <vector>

#include "formats/likwid_tables.hpp"

namespace jobwarden {

/// The output of likwid-perfctr. A group may count only some of a counter's events, and the rest
/// may be in a later file.
class LikwidReader {
 public:
  explicit LikwidReader(Import& import) : import_(import) {}

  /// Throws Failure with the line.
  void read(Input& input);
  void finish();

 private:
  struct Run {
    std::vector<std::string> files;
    std::vector<LikwidSection> sections;
  };

  Import& import_;
  ByName<Run> runs_;  // By node.
};

}  // namespace jobwarden
