#pragma once

#include <string>

#include "analysis/report/layout.hpp"
#include "base/calendar/time_zone.hpp"
#include "model/job/node_standing.hpp"

namespace jobwarden {

TableRow node_headings();
TableRow node_cells(const NodeStanding& node);

/// Of the first `most` nodes.
std::string nodes_text(const NodeRanking& ranking, std::size_t most, const TimeZone& zone);

/// A line for each node, and one for each of its GPUs.
std::string nodes_csv(const NodeRanking& ranking);

}  // namespace jobwarden
