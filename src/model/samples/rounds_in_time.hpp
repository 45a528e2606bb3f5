#pragma once

#include "model/samples/catalogue.hpp"
#include "model/samples/sample_set.hpp"

namespace jobwarden {

class RoundAligner {
 public:
  explicit RoundAligner(const Catalogue& catalogue);

  /// Collectors stamp each reading on its own. Gives those that a formula combines one time, if
  /// they lie within a quarter step and 5 s of each other; or within half a step, where parts could
  /// not be added up otherwise. Needs sorted readings. Returns warnings.
  std::vector<std::string> align(NodeSamples& node) const;

 private:
  const Catalogue& catalogue_;
  std::set<std::string> combined_;  // The inputs of formulas that have several.
};

}  // namespace jobwarden
