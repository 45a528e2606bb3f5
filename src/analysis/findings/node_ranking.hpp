#pragma once

#include "model/job/node_standing.hpp"
#include "model/samples/node_types.hpp"

namespace jobwarden {

/// Holds each node and GPU against the others of its cluster and type, and puts the worst first.
NodeRanking rank_nodes(NodeRanking totals, const NodeTypes& types);

}  // namespace jobwarden
