#pragma once

#include "cluster/agent/node_sampler.hpp"
#include "cluster/agent/textfile.hpp"
#include "storage/shipping/host_spool.hpp"
#include "storage/sql/database_address.hpp"

namespace jobwarden {

struct AgentOptions {
  NodeSampling sampling;
  bool node_is_given = false;  ///< If not, its name is the host's until a hook says otherwise.
  DatabaseAddress store;
  HostSpool spool;
  Duration flush_interval{};
  std::uint64_t spool_cap = 0;
  bool lends_counters = true;
  bool caps_power = false;
  std::optional<TextfileOptions> textfile;
  Log log;  ///< Is called from two threads.
};

/// Samples, spools and ships until SIGTERM or SIGINT. Throws Failure only at the start.
void run_agent(const AgentOptions& options);

}  // namespace jobwarden
