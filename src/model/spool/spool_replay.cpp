#include "model/spool/spool_replay.hpp"

#include <algorithm>
#include <set>

#include "base/core/text.hpp"
#include "model/samples/catalogue.hpp"
#include "model/spool/spool_format.hpp"

namespace jobwarden {
namespace {

class Replay {
 public:
  void add(RunHeader header) {
    // Another header is another probe, whose counters start anew, or the start of the overflow.
    counters_restart_ = job_.has_value();
    if (job_) return;
    if (!anchor_) {
      anchor_ = header.anchor();
      boot_id_ = header.boot_id;
    }
    job_ = std::move(header.job);
  }

  void add(const JobGpus& gpus) { job_gpus_.insert(gpus.ids.begin(), gpus.ids.end()); }

  void add(const NodeShare& share) { apply_share(share, node_, samples_); }

  void add(const Note& note) { warn_once(samples_, note.text); }

  void add(const Round& round) {
    if (!anchor_ || round.boot_id != boot_id_) anchor_ = begin_boot(round);
    const Time time = anchor_->date(round.monotonic);
    if (!first_time_) first_time_ = job_ ? job_->span.start : time;
    if (time < *first_time_ - kLongestRun || time > *first_time_ + kLongestRun) {
      add(Note{"readings that are years away from the others were left out"});
      return;
    }
    latest_time_ = std::max(latest_time_, time);
    if (!round.counters.empty()) look_for_suspend(round, time);
    if (!round.counters.empty() && std::exchange(counters_restart_, false))
      node_.restarts.push_back(time);
    for (const auto& column : round.counters) {
      for (const auto& [id, value] : column.values) {
        CounterTrack& track = node_.counters[column.name][id];
        track.range = column.range;
        // A sliver of an interval at the job's end would be mostly rounding: join it to the last.
        if (round.last && track.readings.size() > 1 &&
            time - track.readings.back().time < round.step / 2) {
          track.readings.pop_back();
        }
        track.readings.push_back({time, value});
      }
    }
    for (const auto& column : round.gauges) {
      for (const auto& [id, value] : column.values) {
        node_.gauges[column.name][id].readings.push_back({time, value});
      }
    }
    for (const auto& [name, reason] : round.missing) samples_.missing[name] = reason;
    if (samples_.step == Duration::zero()) samples_.step = round.step;
    if (steps_.empty() || round.step > steps_.rbegin()->second) steps_[time] = round.step;
  }

  /// The other kinds hold none of a run's readings.
  void add(const auto& /*record*/) {}

  Recording finish(std::size_t damaged) && {
    drop_other_gpus();
    node_.gpus_may_be_others = job_gpus_.empty() && a_gpu_began_in_use();
    if (node_.gpus_may_be_others) {
      add(
          Note{"a GPU was in use before the job began, so its figures may be those of other "
               "programs: they give no findings and no GPU-hours"});
    }
    const bool had_gpu = node_.gauges.contains("gpu_temperature");
    if (damaged > 0) {
      samples_.warnings.push_back(
          fmt::format("the spool has {} that are damaged or cut short; the rest was read",
                      counted(damaged, "byte")));
    }
    if (!node_.counters.empty() || !node_.gauges.empty()) {
      samples_.nodes[job_ && !job_->nodes.empty() ? job_->nodes.front() : "unknown"] =
          std::move(node_);
    }
    sort_readings(samples_);
    if (job_) {
      job_->span.end = std::max(job_->span.start, time_span(samples_).value_or(job_->span).end);
    }
    return {std::move(samples_), std::move(job_), had_gpu, std::move(steps_)};
  }

 private:
  static constexpr Duration kLongestRun = std::chrono::years(10);

  ClockAnchor begin_boot(const Round& round) {
    counters_restart_ = anchor_.has_value();
    // A node can come up with its clock behind, and the two boots' readings must not interleave.
    const Time earliest = anchor_ ? latest_time_ + std::chrono::microseconds(1) : round.wall;
    boot_id_ = round.boot_id;
    wall_lead_.reset();
    return {std::max(round.wall, earliest), round.monotonic};
  }

  /// The monotonic clock stands still in a suspend, while energy and network counters may go on.
  void look_for_suspend(const Round& round, Time time) {
    const Time before = std::exchange(counted_at_, time);
    const Duration lead = round.wall.time_since_epoch() - round.monotonic;
    if (lead - std::chrono::seconds(1) <= std::exchange(wall_lead_, lead).value_or(lead)) return;
    // It may have begun between the last round's clocks and its counters.
    if (node_.restarts.empty() || node_.restarts.back() < before) node_.restarts.push_back(before);
    counters_restart_ = true;
    add(
        Note{"the node was suspended or its clock was set forward: that time does not count, "
             "and counters leave out two intervals"});
  }

  bool a_gpu_began_in_use() const {
    constexpr double kMoreThanTheDriverTakes = 1e9;
    const auto memory = node_.gauges.find("gpu_memory_used");
    if (memory == node_.gauges.end()) return false;
    const ReadingLimits& limits = Catalogue::built_in().limits_of(memory->first);
    return std::ranges::any_of(memory->second, [&](const auto& gpu) {
      for (const auto& [time, bytes] : gpu.second.readings) {
        if (bytes && limits.allows(*bytes)) return *bytes > kMoreThanTheDriverTakes;
      }
      return false;
    });
  }

  void drop_other_gpus() {
    if (job_gpus_.empty()) return;
    for (auto& [name, by_id] : node_.gauges) {
      if (!name.starts_with("gpu_")) continue;
      std::erase_if(by_id, [&](const auto& track) { return !job_gpus_.contains(track.first); });
    }
    std::erase_if(node_.gauges, [](const auto& gauge) { return gauge.second.empty(); });
  }

  std::optional<Job> job_;
  std::optional<ClockAnchor> anchor_;
  std::string boot_id_;
  std::optional<Time> first_time_;
  Time latest_time_;
  Time counted_at_;
  std::optional<Duration> wall_lead_;  // Over the monotonic clock, at the last counters.
  bool counters_restart_ = false;
  std::set<std::string> job_gpus_;
  std::map<Time, Duration> steps_;
  NodeSamples node_;
  SampleSet samples_;
};

}  // namespace

void apply_share(const NodeShare& share, NodeSamples& node, InputFacts& facts) {
  node.cpus = static_cast<int>(share.job_cpus);
  if (share.job_cpus == 0 || share.job_cpus >= share.node_cpus) return;
  node.share = static_cast<double>(share.job_cpus) / static_cast<double>(share.node_cpus);
  warn_once(facts,
            fmt::format("the job has {} of the node's {} CPUs: figures of scope node or socket "
                        "are node-wide and include other jobs, unless their events are counted in "
                        "the cores (as L3 on "
                        "Intel); cpu_j and base_j are its share by CPUs",
                        share.job_cpus, share.node_cpus));
}

Recording replay_spool(std::string_view bytes,
                       const std::function<void(const SpoolRecord&)>& look) {
  Replay replay;
  const std::size_t damaged = decode_spool(bytes, [&](SpoolRecord record) {
    if (look) look(record);
    std::visit([&](auto& kind) { replay.add(std::move(kind)); }, record);
  });
  return std::move(replay).finish(damaged);
}

}  // namespace jobwarden
