#pragma once

#include "storage/cluster_store/sample_rows.hpp"

namespace jobwarden {

/// Agents that do not know their cluster store rows that match any, so a node's name can stand for
/// several machines. This leaves only the rows that are surely of the job's. `name_is_shared` says
/// that another cluster has a node of this name. If any rows go, returns the sessions that stay.
std::optional<std::vector<std::string>> drop_namesakes(std::vector<SampleRow>& rows, Span job,
                                                       bool name_is_shared);

}  // namespace jobwarden
