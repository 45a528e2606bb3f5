#pragma once

#include <string>
#include <vector>

#include "model/samples/counter_events.hpp"
#include "node/sources/topology.hpp"

namespace jobwarden {

struct EventTable {
  std::string name;
  std::vector<CounterEvents> counters;
};

/// The table of event_tables.toml for this processor; the generic one if it has none.
EventTable event_table_for(const Topology& topology);

}  // namespace jobwarden
