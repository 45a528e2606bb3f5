#pragma once

#include "analysis/import/labelled_routes.hpp"

namespace jobwarden {

/// Completes and aligns the readings node by node, and adds each metric to the import in one scope.
/// `raw` has packed tracks that are named by the number of their route. Throws Failure if the
/// readings of a mapped name conflict.
void add_labelled_nodes(SampleSet raw, const LabelledRoutes& routes, const std::string& files,
                        Import& import);

}  // namespace jobwarden
