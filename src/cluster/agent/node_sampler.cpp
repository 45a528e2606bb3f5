#include "cluster/agent/node_sampler.hpp"

#include <algorithm>

#include "cluster/agent/job_cgroups.hpp"
#include "node/sources/proc.hpp"

namespace jobwarden {

NodeSampler::NodeSampler(NodeSampling options)
    : options_(std::move(options)),
      sources_(options_.sysroot, options_.site_counters, {.every_cpu = true}),
      sensors_({.sysroot = options_.sysroot}),
      boot_id_(read_boot_id()) {}

/// Durations come from the monotonic clock. After a step of the wall clock or a suspend the dates
/// jump, which tells the worker to leave out that interval.
Time NodeSampler::date_now(Duration monotonic) {
  if (std::chrono::abs(anchor_.date(monotonic_now()) - wall_now()) > std::chrono::seconds(1))
    anchor_ = ClockAnchor::now();
  return anchor_.date(monotonic);
}

std::vector<NodeRound> NodeSampler::sample() {
  const auto stamped = [&](Round round) {
    round.boot_id = boot_id_;
    round.monotonic = monotonic_now();
    round.wall = date_now(round.monotonic);
    round.step = options_.step;
    return NodeRound{.node = options_.node,
                     .cluster = options_.cluster,
                     .opening = static_cast<std::uint64_t>(opened_at_.count()),
                     .node_cpus = sources_.topology().socket_of.size(),
                     .round = std::move(round)};
  };
  std::vector<NodeRound> rounds{stamped({})};
  sources_.sample(rounds.front().round);
  for (auto& [id, cpus, readings] : sample_job_cgroups(sources_.sysroot(), options_.node)) {
    rounds.push_back(stamped(std::move(readings)));
    rounds.back().scheduler_id = id;
    rounds.back().job_cpus = cpus.empty() ? "unconfined" : cpus;
  }
  // Last, because a driver can take seconds, which a gauge can stand and a counter cannot.
  Round& node = rounds.front().round;
  sample_gpus(node);
  if (gpus_) rounds.front().gpu_places = gpu_places(*gpus_, options_.sysroot, options_.gpu_order);
  std::ranges::sort(node.missing);
  node.missing.erase(std::unique(node.missing.begin(), node.missing.end()), node.missing.end());
  return rounds;
}

void NodeSampler::list_gpus() {
  auto listed = sensors_.list();
  // A card that is away, as for a reset, is missed; the others keep their numbers meanwhile.
  if (gpus_ && !gpus_->empty() && (!listed || listed->size() < gpus_->size())) {
    for (Gpu& present : listed.value_or(std::vector<Gpu>())) {
      const auto known = std::ranges::find(*gpus_, present.uuid, &Gpu::uuid);
      if (known == gpus_->end() || present.uuid.empty()) continue;
      present.index = known->index;
      *known = std::move(present);
    }
  } else {
    gpus_ = std::move(listed);
  }
  // NVML's cards may change while it is released. Otherwise only a driver can load after us.
  const bool of_nvml = gpus_ && !gpus_->empty() && gpus_->front().kind == GpuKind::nvidia;
  list_gpus_at_ = monotonic_now() + std::chrono::minutes(of_nvml ? 0 : 5);
}

void NodeSampler::sample_gpus(Round& round) {
  if (monotonic_now() >= list_gpus_at_) list_gpus();
  if (!gpus_ || gpus_->empty()) {
    add_no_gpu(round, gpus_ ? "no GPU found" : gpus_.error().message);
  } else {
    sensors_.sample_once(*gpus_, round);
    add_faults(*gpus_, round);
  }
  sensors_.release();
}

/// Each card's gravest. One that lasts is in every sample, for the jobs that come later.
void NodeSampler::add_faults(const std::vector<Gpu>& gpus, Round& round) {
  const auto xids = xids_.take();
  for (const Gpu& gpu : gpus) {
    std::vector<std::pair<GpuFault, std::optional<Duration>>> faults;
    for (const auto& [uuid, xid] : xids) {
      if (uuid != gpu.uuid) continue;
      faults.emplace_back(xid.fault, round.monotonic - xid.seen_at);
      health_.note_xid(gpu.index, xid.fault);
    }
    const GpuHealth health = sensors_.health(gpu);
    for (const CardFault& news : health_.news_in(gpu.index, health)) {
      if (!news.was_there) faults.emplace_back(news.fault, Duration{});
    }
    for (const auto& [code, holds] : health.conditions) {
      if (holds) faults.emplace_back(GpuFault{code}, std::nullopt);
    }
    if (faults.empty()) continue;
    const auto& [fault, age] = *std::ranges::max_element(faults, {}, [](const auto& one) {
      return std::pair(one.second.has_value(), one.first.gravity());
    });
    round.add_gauge(kFaultGauge, std::to_string(gpu.index), fault.code);
    if (age) round.add_gauge(kFaultAgeGauge, std::to_string(gpu.index), to_seconds(*age));
  }
}

Duration NodeSampler::keep_up() { return sources_.keep_up(); }

void NodeSampler::release_counters(const std::string& user) {
  released_ = true;
  sources_.release_counters(fmt::format("the counters were released for a profiler of {}'s", user));
}

void NodeSampler::reopen_counters() {
  if (!std::exchange(released_, false)) return;
  sources_.reopen_counters();
  opened_at_ = monotonic_now();
}

}  // namespace jobwarden
