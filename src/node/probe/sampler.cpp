#include <algorithm>
#include <cmath>
#include <set>

#include "model/spool/spool_writer.hpp"
#include "node/probe/probe_threads.hpp"
#include "node/sources/job_usage.hpp"
#include "node/sources/memory_limit.hpp"
#include "node/sources/node_sources.hpp"
#include "node/sources/proc.hpp"

namespace jobwarden {
namespace {

class Sampler {
 public:
  Sampler(ProbeState& state, NodeSources& sources, const probe::StartSampling& start)
      : state_(state), sources_(sources), start_(start), usage_(state.setup.root) {}

  void run(bool finished) {
    // Read before the spool is opened, which can take long on a busy file system.
    Round first = read_round(true);
    if (!start_.no_gpu_reason.empty()) add_no_gpu(first, start_.no_gpu_reason);
    Duration due = first.monotonic + start_.step;
    SpoolWriter spool(start_.spool_path, state_.setup.overflow, start_.spool_header);
    write(spool, std::move(first));
    write_share(spool);
    while (!finished) {
      wait_readable({state_.sampler_commands.descriptor(), state_.gpu_records.descriptor()},
                    is_sampling() ? std::optional(std::min(due, keep_up_due_) - monotonic_now())
                                  : std::nullopt);
      if (monotonic_now() >= keep_up_due_)
        keep_up_due_ = is_peer() ? Duration::max() : sources_.keep_up();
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
  bool is_peer() const { return state_.setup.role == probe::Role::peer; }
  bool is_sampling() const { return state_.step.load() != Duration::zero(); }

  void write_share(SpoolWriter& spool) {
    const Topology& topology = sources_.topology();
    const bool alone = state_.setup.role == probe::Role::alone;
    write(spool, NodeShare{alone ? topology.job_cpus.size() : 0, topology.socket_of.size()});
    if (alone) return;
    TaskResources task;
    for (const int cpu : topology.job_cpus) task.cpus.push_back(std::to_string(cpu));
    write(spool, task);
  }

  Round read_round(bool at_an_end) {
    usage_.look();
    Round round{boot_id_, wall_now(), monotonic_now(), state_.step};
    if (is_peer()) {
      sources_.sample_counters(round);
    } else {
      sources_.sample(round);
    }
    usage_.sample(round, at_an_end);
    if (memory_limit_ && !is_peer()) round.add_gauge("job_memory_limit", "", *memory_limit_);
    add_job_figures(round);
    return round;
  }

  void add_job_figures(Round& round) {
    for (const auto& news : state_.job_figures.take_all()) figures_ = news;
    for (const auto& [name, value] :
         {std::pair("step_rate", figures_.step_rate), std::pair("token_rate", figures_.token_rate),
          std::pair("loss", figures_.loss)}) {
      if (value && std::isfinite(*value)) round.add_gauge(name, "", *value);
    }
  }

  void write(SpoolWriter& spool, SpoolRecord record) {
    if (!is_sampling()) return;
    if (auto* round = std::get_if<Round>(&record)) {
      // A reason is spooled once, not in every round.
      std::erase_if(round->missing,
                    [&](const auto& pair) { return !explained_.insert(pair).second; });
      for (const auto& note : round->notes) {
        if (explained_.emplace("", note).second) spool.append(Note{note});
      }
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
  NodeSources& sources_;
  const probe::StartSampling& start_;
  Duration keep_up_due_{};
  JobUsage usage_;
  probe::JobFigures figures_;
  std::optional<double> memory_limit_ =
      state_.setup.root.is_part ? std::nullopt : own_memory_limit(state_.setup.sensors.sysroot);
  std::string boot_id_ = read_boot_id();
  std::set<std::pair<std::string, std::string>> explained_;
};

}  // namespace

void sample_node(ProbeState& state) {
  const probe::Setup& setup = state.setup;
  if (!setup.samples) return;
  NodeSources sources(
      setup.sensors.sysroot, setup.site_counters,
      {.process =
           setup.job_has_begun || setup.root.is_part ? std::nullopt : std::optional(setup.root.pid),
       .every_cpu = setup.role == probe::Role::lead,
       .beside_another = setup.role == probe::Role::peer});
  if (setup.release_counters) sources.release_counters("left to the job by --release-counters");
  state.sources_open.set_value();
  while (!wait_readable({state.sampler_commands.descriptor()}, std::nullopt)) {
  }
  // The first command starts the sampling, and the second, if it is there already, finishes it.
  const auto commands = state.sampler_commands.take_all();
  Sampler(state, sources, std::get<probe::StartSampling>(commands.front()))
      .run(commands.size() > 1);
}

}  // namespace jobwarden
