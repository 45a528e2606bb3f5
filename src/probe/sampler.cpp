#include <algorithm>
#include <set>

#include "probe/probe_threads.hpp"
#include "sources/job_usage.hpp"
#include "sources/proc.hpp"
#include "store/spool_writer.hpp"

namespace jobwarden {
namespace {

class Sampler {
 public:
  Sampler(ProbeState& state, const probe::StartSampling& start)
      : state_(state), start_(start), usage_(state.setup.keeper) {}

  void run(bool finished) {
    // Read before the spool is opened, which can take long on a busy file system.
    Round first = read_round(true);
    explain_what_is_not_sampled(first);
    Duration due = first.monotonic + start_.step;
    SpoolWriter spool(start_.spool_path, state_.setup.overflow, start_.spool_header);
    write(spool, std::move(first));
    while (!finished) {
      wait_readable({state_.sampler_commands.descriptor(), state_.gpu_records.descriptor()},
                    is_sampling() ? std::optional(due - monotonic_now()) : std::nullopt);
      finished = !state_.sampler_commands.take_all().empty();
      if (!finished && is_sampling() && monotonic_now() >= due) {
        write(spool, read_round(false));
        if (is_sampling()) due = next_in_step(due, state_.step, monotonic_now());
      }
      for (auto& record : state_.gpu_records.take_all()) write(spool, std::move(record));
    }
    Round last = read_round(true);
    last.last = true;
    const Duration end = last.monotonic;
    write(spool, std::move(last));
    state_.tell(probe::SamplingFinished{end});
  }

 private:
  bool is_sampling() const { return state_.step.load() != Duration::zero(); }

  Round read_round(bool at_an_end) {
    Round round{boot_id_, wall_now(), monotonic_now(), state_.step};
    sample_cpu_ticks(state_.setup.sensors.sysroot, round);
    sample_memory(state_.setup.sensors.sysroot, round);
    usage_.sample(round, at_an_end);
    return round;
  }

  void explain_what_is_not_sampled(Round& round) const {
    for (const char* counter : {"dram_lines", "l3_accesses", "flop_count", "instructions",
                                "cache_accesses", "energy_uj", "port_rcv_data", "port_xmit_data"}) {
      round.missing.emplace_back(counter, "run does not read CPU, RAPL or InfiniBand counters");
    }
    if (start_.no_gpu_reason.empty()) return;
    for (const char* gauge : {"gpu_temperature", "gpu_memory_temperature", "gpu_utilization",
                              "gpu_power", "gpu_memory_used", "gpu_thermal_throttle"}) {
      round.missing.emplace_back(gauge, start_.no_gpu_reason);
    }
  }

  void write(SpoolWriter& spool, SpoolRecord record) {
    if (!is_sampling()) return;
    if (auto* round = std::get_if<Round>(&record)) {
      // A reason is spooled once, not in every round.
      std::erase_if(round->missing,
                    [&](const auto& pair) { return !explained_.insert(pair).second; });
    }
    spool.append(record);
    if (const auto problem = spool.take_problem()) {
      state_.tell(probe::Problem{*problem + "; raw readings are kept in memory only"});
    }
    const auto step = widened_step(start_.step, spool.size(), start_.spool_cap);
    state_.step = step.value_or(Duration::zero());
    if (!step)
      state_.tell(probe::Problem{"the raw readings reached --max-raw-mb; sampling has stopped"});
  }

  ProbeState& state_;
  const probe::StartSampling& start_;
  JobUsage usage_;
  std::string boot_id_ = read_boot_id();
  std::set<std::pair<std::string, std::string>> explained_;
};

}  // namespace

void sample_node(ProbeState& state) {
  wait_readable({state.sampler_commands.descriptor()}, std::nullopt);
  // The first command starts the sampling, and the second, if it is there already, finishes it.
  const auto commands = state.sampler_commands.take_all();
  Sampler(state, std::get<probe::StartSampling>(commands.at(0))).run(commands.size() > 1);
}

}  // namespace jobwarden
