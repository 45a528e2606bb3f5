#pragma once

#include "base/os/clock.hpp"
#include "cluster/agent/gpu_places.hpp"
#include "cluster/agent/kernel_xids.hpp"
#include "model/spool/spool_format.hpp"
#include "node/gpu/gpu_sensors.hpp"
#include "node/sources/node_sources.hpp"

namespace jobwarden {

struct NodeSampling {
  std::string node;
  std::optional<std::string> cluster;
  Path sysroot;
  std::vector<CounterEvents> site_counters;
  Duration step{};
  std::optional<GpuOrder> gpu_order;
};

/// Reads a whole node for its agent: the sources of `run`, every GPU, and each job's cgroup.
class NodeSampler {
 public:
  explicit NodeSampler(NodeSampling options);

  /// The node's round, then one for each job.
  std::vector<NodeRound> sample();
  /// Reads what would wrap between samples. Returns when to call it again, on the monotonic clock.
  Duration keep_up();

  void release_counters(const std::string& user);
  /// Unless they are open.
  void reopen_counters();

 private:
  Time date_now(Duration monotonic);
  void list_gpus();
  void sample_gpus(Round& round);
  void add_faults(const std::vector<Gpu>& gpus, Round& round);

  NodeSampling options_;
  NodeSources sources_;
  GpuSensors sensors_;
  Result<std::vector<Gpu>> gpus_;
  KernelXids xids_{options_.sysroot};
  HealthTracker health_;
  Duration list_gpus_at_{};
  ClockAnchor anchor_ = ClockAnchor::now();
  std::string boot_id_;
  Duration opened_at_ = monotonic_now();
  bool released_ = false;
};

}  // namespace jobwarden
