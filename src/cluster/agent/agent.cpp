#include "cluster/agent/agent.hpp"

#include <csignal>
#include <random>

#include "base/os/background.hpp"
#include "base/os/signal_inbox.hpp"
#include "cluster/agent/agent_socket.hpp"
#include "cluster/agent/job_notes.hpp"
#include "storage/shipping/segment_writer.hpp"
#include "storage/shipping/shipper.hpp"

namespace jobwarden {
namespace {

constexpr Duration kLastFlushPatience = std::chrono::seconds(5);

/// Returns why it failed, or nothing.
std::string ship_everything(const AgentOptions& options) {
  try {
    ship_spool(options.store, options.spool, options.spool_cap, options.log);
    return "";
  } catch (const std::exception& error) {
    options.spool.bound_notices(options.log);
    return error.what();
  }
}

class Agent {
 public:
  explicit Agent(const AgentOptions& options)
      : options_(options),
        segments_(options.spool.samples(), options.spool_cap, options.log),
        cappers_(options.sampling.sysroot),
        socket_(options.spool, options.lends_counters, options.caps_power ? &cappers_ : nullptr),
        sampler_(options.sampling) {
    if (options.textfile) {
      textfile_.emplace(*options.textfile, options.spool, options.log);
    } else {
      decline_job_notes(options.spool);
    }
  }

  void run(const SignalInbox& signals) {
    Duration sample_due = monotonic_now();
    Duration keep_up_due = sample_due;
    Duration flush_due = next_flush();
    while (!signals.next()) {
      if (monotonic_now() >= sample_due) {
        sample();
        sample_due = next_sample();
      }
      if (monotonic_now() >= keep_up_due) keep_up_due = sampler_.keep_up();
      if (monotonic_now() >= flush_due) {
        flush();
        flush_due = next_flush();
      }
      std::vector<int> watched = socket_.descriptors();
      watched.push_back(signals.descriptor());
      if (wait_readable(watched, std::min({sample_due, keep_up_due, flush_due}) - monotonic_now()))
        serve_jobs();
    }
    const Duration deadline = monotonic_now() + kLastFlushPatience;
    shipment_ends_within(kLastFlushPatience);
    flush();
    if (!shipment_ends_within(deadline - monotonic_now()))
      options_.log("the store does not answer; the samples stay in the spool");
  }

 private:
  /// What the options leave open comes from the node's hooks.
  NodeNames names() const {
    NodeNames names = options_.spool.noted_names();
    if (names.node.empty() || (options_.node_is_given && names.node != options_.sampling.node))
      names = {options_.sampling.node};
    names.cluster = options_.sampling.cluster.value_or(names.cluster);
    return names;
  }

  void sample() {
    cappers_.tidy_up();
    const auto [node, cluster] = names();
    auto rounds = sampler_.sample();
    if (textfile_) textfile_->update(rounds);
    for (NodeRound& round : rounds) {
      round.node = node;
      if (!cluster.empty()) round.cluster = cluster;
      segments_.append(std::move(round));
    }
  }

  void serve_jobs() {
    const auto release = [&](const std::string& user) { sampler_.release_counters(user); };
    for (JobNotice& notice : socket_.serve(release)) {
      notice.node = names().node;
      notice.cluster = options_.sampling.cluster.value_or(notice.cluster);
      segments_.append(std::move(notice));
    }
    if (!socket_.counters_are_lent()) sampler_.reopen_counters();
  }

  /// On the wall clock's multiples of the step, so that all nodes disturb a parallel job at once.
  Duration next_sample() const {
    const Duration step = options_.sampling.step;
    const Duration wait = step - wall_now().time_since_epoch() % step;
    return monotonic_now() + (wait < step / 2 ? wait + step : wait);
  }

  /// Spread out, so that the nodes do not all connect at once.
  Duration next_flush() {
    const double share = std::uniform_real_distribution(0.5, 1.5)(random_);
    return monotonic_now() + from_seconds(to_seconds(options_.flush_interval) * share);
  }

  /// A store that hangs holds up only the shipping.
  void flush() {
    if (!shipment_ends_within(Duration::zero())) return;
    segments_.seal();
    shipment_ = in_background([options = options_] { return ship_everything(options); });
  }

  bool shipment_ends_within(Duration limit) {
    if (!shipment_.valid()) return true;
    if (!ready_within(shipment_, limit)) return false;
    if (std::string problem = shipment_.get(); problem != problem_) {
      problem_ = std::move(problem);
      options_.log(problem_.empty() ? "the store has caught up"
                                    : "keeping samples in the spool: " + problem_);
    }
    return true;
  }

  const AgentOptions& options_;
  SegmentWriter segments_;
  AgentCappers cappers_;
  AgentSocket socket_;
  NodeSampler sampler_;
  std::optional<Textfile> textfile_;
  std::minstd_rand random_{std::random_device()()};
  std::future<std::string> shipment_;
  std::string problem_;
};

}  // namespace

void run_agent(const AgentOptions& options) {
  SignalInbox signals;
  signals.catch_signals({SIGTERM, SIGINT});
  Agent agent(options);
  options.log(fmt::format("sampling {} every {:g} s for {}", options.sampling.node,
                          to_seconds(options.sampling.step), options.store.name()));
  agent.run(signals);
}

}  // namespace jobwarden
