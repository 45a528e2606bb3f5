#include "app/run/task_merge.hpp"

#include <algorithm>
#include <cmath>

#include "model/samples/round.hpp"

namespace jobwarden {
namespace {

bool is_of_processes(std::string_view name, std::string_view id) {
  return id == kJobId || name == "job_cpu_us" || name == "job_memory";
}

template <class Value>
std::span<const Reading<Value>> readings_of(const ByName<ByName<Track<Value>>>& tracks,
                                            std::string_view name, std::string_view id) {
  const auto named = tracks.find(name);
  if (named == tracks.end()) return {};
  const auto track = named->second.find(id);
  if (track == named->second.end()) return {};
  return track->second.readings;
}

/// Adds up tracks that were read at different moments, at common ones.
class TaskSum {
 public:
  TaskSum(std::span<const TaskSamples> tasks, Duration step) : tasks_(tasks), step_(step) {
    Span all = tasks.front().span;
    for (const TaskSamples& task : tasks)
      all = {std::min(all.start, task.span.start), std::max(all.end, task.span.end)};
    std::multimap<Time, Duration> widenings;
    for (const TaskSamples& task : tasks) widenings.insert(task.steps.begin(), task.steps.end());
    Time from = all.start;
    for (const auto& [time, wider] : widenings) {
      // A sliver of an interval would be mostly rounding.
      if (wider <= step_ || all.end - time < step_) continue;
      if (time - from >= step_) add_times({std::exchange(from, time), time});
      step_ = wider;
    }
    add_times({from, all.end});
    times_.push_back(all.end);
  }

  CounterTrack counter(std::string_view name, std::string_view id) const {
    return add_up<std::uint64_t>([&](const TaskSamples& task, Time time) {
      return rise_until(task, readings_of(task.samples.counters, name, id), time);
    });
  }

  GaugeTrack gauge(std::string_view name, std::string_view id) const {
    GaugeTrack sum = add_up<double>([&](const TaskSamples& task, Time time) {
      return level_at(task, readings_of(task.samples.gauges, name, id), time);
    });
    // Before the first launch and after the last exit there is nothing to measure.
    std::erase_if(sum.readings, [&](const auto& reading) {
      return reading.time == times_.front() || reading.time == times_.back();
    });
    return sum;
  }

 private:
  void add_times(Span span) {
    const std::int64_t intervals = std::max<std::int64_t>(1, (span.length() + step_ / 2) / step_);
    for (std::int64_t at = 0; at < intervals; ++at)
      times_.push_back(span.start + span.length() / intervals * at);
  }

  /// A moment at which one task's part is unknown has no sum.
  template <class Value>
  Track<Value> add_up(const auto& part_of) const {
    Track<Value> track;
    for (const Time time : times_) {
      std::optional<Value> sum = Value{};
      for (const TaskSamples& task : tasks_) {
        const std::optional<Value> part = part_of(task, time);
        sum = sum && part ? std::optional(*sum + *part) : std::nullopt;
      }
      if (sum) track.readings.push_back({time, sum});
    }
    return track;
  }

  std::optional<std::uint64_t> rise_until(const TaskSamples& task,
                                          std::span<const Reading<std::uint64_t>> readings,
                                          Time time) const {
    if (time <= task.span.start) return 0;
    if (readings.empty() || std::min(time, task.span.end) > readings.back().time + step_ / 2)
      return std::nullopt;
    const auto after = std::ranges::lower_bound(readings, time, {}, &Reading<std::uint64_t>::time);
    if (after == readings.begin()) return 0;
    const std::uint64_t first = readings.front().value.value_or(0);
    const auto& before = *std::prev(after);
    const std::uint64_t low = std::max(first, before.value.value_or(0));
    if (after == readings.end()) return low - first;
    const std::uint64_t rise = std::max(low, after->value.value_or(0)) - low;
    const double part = to_seconds(time - before.time) / to_seconds(after->time - before.time);
    return low - first + static_cast<std::uint64_t>(std::llround(static_cast<double>(rise) * part));
  }

  static std::optional<double> level_at(const TaskSamples& task,
                                        std::span<const Reading<double>> readings, Time time) {
    if (time <= task.span.start || time >= task.span.end) return 0;
    if (readings.empty()) return std::nullopt;
    const auto after = std::ranges::lower_bound(readings, time, {}, &Reading<double>::time);
    if (after == readings.begin()) return after->value;
    const auto before = std::prev(after);
    const bool after_is_nearer =
        after != readings.end() && after->time - time < time - before->time;
    return (after_is_nearer ? after : before)->value;
  }

  std::span<const TaskSamples> tasks_;
  Duration step_;  // The widest so far.
  std::vector<Time> times_;
};

/// Each card keeps its id, unless another card has that already.
class GpuNames {
 public:
  std::string of(const TaskSamples& task, const std::string& id) {
    const auto known = task.gpu_uuids.find(id);
    if (known == task.gpu_uuids.end() || known->second.empty()) return id;
    const std::string& uuid = known->second;
    if (!by_uuid_.contains(uuid)) by_uuid_[uuid] = taken_.insert(id).second ? id : uuid;
    return by_uuid_[uuid];
  }

 private:
  ByName<std::string> by_uuid_;
  std::set<std::string> taken_;
};

/// In time: a task whose interval widened has fewer readings, but may have seen more.
template <class Value>
void keep_longer(Track<Value>& kept, const Track<Value>& other) {
  const auto extent = [](const Track<Value>& track) {
    const auto& readings = track.readings;
    return readings.empty() ? Duration::min() : readings.back().time - readings.front().time;
  };
  if (extent(other) > extent(kept)) kept = other;
}

void merge_counters(std::span<const TaskSamples> tasks, const TaskSum& sum, NodeSamples& node) {
  std::set<std::string_view> cpus;
  for (const TaskSamples& task : tasks) cpus.insert(task.cpus.begin(), task.cpus.end());
  node.cpus = static_cast<int>(cpus.size());
  for (const TaskSamples& task : tasks) {
    for (const auto& [name, by_id] : task.samples.counters) {
      for (const auto& [id, track] : by_id) {
        if (const auto cpu = cpu_of_id(id); cpu && !cpus.contains(*cpu)) continue;
        if (!is_of_processes(name, id)) {
          keep_longer(node.counters[name][id], track);
          node.counters[name][id].restarts = task.samples.restarts;
        } else if (!node.counters[name].contains(id)) {
          node.counters[name][id] = sum.counter(name, id);
        }
      }
    }
  }
}

void merge_gauges(std::span<const TaskSamples> tasks, const TaskSum& sum, NodeSamples& node) {
  GpuNames gpus;
  for (const TaskSamples& task : tasks) {
    node.gpus_may_be_others = node.gpus_may_be_others || task.samples.gpus_may_be_others;
    for (const auto& [name, by_id] : task.samples.gauges) {
      for (const auto& [id, track] : by_id) {
        if (!is_of_processes(name, id)) {
          keep_longer(node.gauges[name][name.starts_with("gpu_") ? gpus.of(task, id) : id], track);
        } else if (!node.gauges[name].contains(id)) {
          node.gauges[name][id] = sum.gauge(name, id);
        }
      }
    }
  }
}

}  // namespace

NodeSamples merge_tasks(std::span<const TaskSamples> tasks, Duration step) {
  const TaskSum sum(tasks, step);
  NodeSamples node;
  merge_counters(tasks, sum, node);
  merge_gauges(tasks, sum, node);
  return node;
}

}  // namespace jobwarden
