#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <variant>

#include "base/os/mailbox.hpp"
#include "model/spool/spool_format.hpp"
#include "node/probe/probe_protocol.hpp"

namespace jobwarden {

/// What the probe's threads share. The GPU thread and the sampler are apart so that a hung driver
/// costs no CPU sample, and a hung spool no temperature.
struct ProbeState {
  probe::Setup setup;
  std::function<void(const probe::Event&)> tell;
  Mailbox<probe::Command> gpu_commands{64};
  Mailbox<probe::Command> sampler_commands{64};
  Mailbox<SpoolRecord> gpu_records{4096};
  Mailbox<probe::JobFigures> job_figures{1};
  std::promise<void> sources_open;
  std::atomic<Duration> step{};  ///< The sample interval in force; 0 while not sampling.
};

/// Finds the job's GPUs, reports their temperatures and samples their metrics. Returns if there are
/// none.
void watch_gpus(ProbeState& state);

/// Samples the node and the job, and writes the spool. Returns when sampling has finished.
void sample_node(ProbeState& state);

}  // namespace jobwarden
