#pragma once

#include "model/samples/catalogue.hpp"
#include "model/samples/sample_set.hpp"

namespace jobwarden {

/// Collectors stamp each reading on its own. Gives those that a formula combines one time, if they
/// lie within a quarter step and 5 s of each other; or within half a step, where parts could not
/// be added up otherwise. Needs sorted readings. Returns warnings.
std::vector<std::string> align_rounds(NodeSamples& node, const Catalogue& catalogue);

}  // namespace jobwarden
