#pragma once

#include <algorithm>
#include <bit>
#include <type_traits>

#include "model/spool/spool_format.hpp"
#include "model/spool/varint.hpp"

/// How the fields of a spool record become bytes, and back.
namespace jobwarden::spool {

template <class Record, class Kind>
concept Is = std::is_same_v<std::remove_const_t<Record>, Kind>;

constexpr std::uint8_t kFormatVersion = 2;

// The order of these fields is the format. New ones come under the version that brings them.

void fields(auto& codec, Is<RunHeader> auto& header) {
  auto& job = header.job;
  codec(job.id, job.cluster, job.user, job.project, job.nodes, header.boot_id, job.span.start,
        header.monotonic_start, job.name, job.command);
  if (codec.version >= 2) codec(job.run);
  if (codec.has_more()) codec(job.tags);
  if (codec.has_more()) codec(job.request);
}
void fields(auto& codec, Is<Round> auto& round) {
  codec(round.boot_id, round.wall, round.monotonic, round.step, round.last, round.counters,
        round.gauges, round.missing);
}
void fields(auto& codec, Is<JobGpus> auto& gpus) { codec(gpus.ids); }
void fields(auto& codec, Is<NodeShare> auto& share) { codec(share.job_cpus, share.node_cpus); }
void fields(auto& codec, Is<Note> auto& note) { codec(note.text); }
void fields(auto& codec, Is<JobNotice> auto& job) {
  codec(job.witness, job.cluster, job.scheduler_id, job.id, job.user, job.project, job.name,
        job.command, job.nodes, job.cpus_per_node, job.start, job.end, job.restarts, job.state,
        job.exit_code, job.node, job.node_cpus, job.node_gpus, job.guard);
  if (codec.version >= 2) codec(job.gpus_by_position, job.sluid, job.gpu_count);
  if (codec.has_more()) codec(job.fate);
  if (codec.has_more()) codec(job.tags);
  if (codec.has_more()) codec(job.request);
}
void fields(auto& codec, Is<Request> auto& asked) {
  codec(asked.scheduler, asked.partition, asked.submitted, asked.granted, asked.nodes, asked.cpus,
        asked.gpus, asked.memory_bytes, asked.time);
}
void fields(auto& codec, Is<Device> auto& device) {
  codec(device.node, device.gpu, device.heat_c, device.clock_mhz, device.pace, device.faults);
}
void fields(auto& codec, Is<Fate> auto& fate) {
  codec(fate.last_checkpoint, fate.retries, fate.requeues, fate.cause);
  if (codec.has_more()) codec(fate.progress.steps, fate.progress.tokens, fate.progress.loss);
}
void fields(auto& codec, Is<Count> auto& count) {
  codec(count.highest, count.done, count.per_second);
}
void fields(auto& codec, Is<GpuFault> auto& fault) { codec(fault.code); }
void fields(auto& codec, Is<LastCheckpoint> auto& saved) {
  codec(saved.time, saved.path, saved.work_after);
}
void fields(auto& codec, Is<JobCause> auto& cause) { codec(cause.kind, cause.text, cause.message); }
void fields(auto& codec, Is<PowerCapping> auto& capping) {
  codec(capping.gpu, capping.node, capping.time, capping.usual_w, capping.lowest_w, capping.mean_w);
}
void fields(auto& codec, Is<GuardHistory> auto& guard) {
  codec(guard.active, guard.simulated, guard.total_pause_events, guard.total_paused, guard.events,
        guard.unacknowledged_kills, guard.pause_c, guard.resume_c, guard.critical_c);
  if (codec.version >= 2) codec(guard.total_saving, guard.total_restarting);
  if (codec.has_more()) codec(guard.cappings);
}
void fields(auto& codec, Is<GuardEvent> auto& event) {
  codec(event.time, event.kind, event.temp_c, event.node);
  if (codec.version >= 2) codec(event.gpu, event.sensor, event.threshold_c);
  if (codec.has_more()) codec(event.fault);
}
void fields(auto& codec, Is<TaskResources> auto& task) { codec(task.cpus, task.gpus); }
void fields(auto& codec, Is<NodeRound> auto& taken) {
  codec(taken.node, taken.cluster, taken.opening, taken.node_cpus, taken.scheduler_id,
        taken.job_cpus, taken.round, taken.round.notes);
  if (codec.version >= 2) codec(taken.gpu_places);
}
void fields(auto& codec, Is<SampleLoss> auto& loss) {
  codec(loss.node, loss.span.start, loss.span.end, loss.samples);
}
void fields(auto& codec, Is<RunFigures> auto& figures) {
  auto& report = figures.report;
  codec(report.job.span.start, report.job.span.end, report.job.state, report.job.exit_code,
        report.guard, report.metrics, report.unavailable, report.warnings);
  codec(report.energy.cpu_j, report.energy.gpu_j, report.energy.base_j,
        report.energy.base_is_stated);
  codec(report.allocation.nodes, report.allocation.gpus, report.allocation.shared,
        report.allocation.gpu_uuids);
  codec(report.efficiency.cpu_percent, report.efficiency.gpu_percent, report.findings,
        report.rules_checked, figures.plots);
  if (codec.has_more()) codec(report.job.fate);
  if (!codec.has_more()) return;
  auto& peak = report.peak_use;
  codec(report.job.request, report.allocation.cpus, report.allocation.node_type, peak.cpus,
        peak.gpus, peak.memory_bytes, peak.node_memory_bytes, report.devices);
  for (auto& metric : report.metrics) codec(metric.highest);
}
void fields(auto& codec, Is<RunStatus> auto& status) {
  auto& job = status.job;
  codec(job.id, job.cluster, job.project, job.run, job.name, job.user, job.nodes, job.tags,
        job.span.start, job.span.end, job.fate);
  codec(status.standing.doing, status.standing.why, status.standing.is_frozen, status.gpus,
        status.step, status.steps_per_s, status.loss, status.ends_at, status.answers);
}
void fields(auto& codec, Is<GpuStatus> auto& gpu) {
  codec(gpu.id, gpu.pause_c, gpu.power_limit_w, gpu.memory_total_bytes, gpu.temperature_c,
        gpu.use_percent, gpu.power_w, gpu.memory_bytes);
}
void fields(auto& codec, Is<ErrandAnswer> auto& answer) {
  codec(answer.name, answer.result, answer.text);
}
void fields(auto& codec, Is<MetricSummary> auto& metric) {
  auto& of = metric.statistics;
  codec(metric.name, metric.unit, metric.json_unit, metric.scope, metric.series, of.median_avg,
        of.median_stddev, of.min_p10, of.max_p90, of.mean, metric.coverage, metric.bucket_s);
}
void fields(auto& codec, Is<Finding> auto& finding) {
  codec(finding.rule, finding.severity, finding.message, finding.action, finding.evidence,
        finding.where);
}
template <class Record>
  requires Is<Record, Column<std::uint64_t>> || Is<Record, Column<double>>
void fields(auto& codec, Record& column) {
  codec(column.name, column.range, column.values);
}
template <class Pair>
  requires requires(Pair pair) { pair.second; }
void fields(auto& codec, Pair& pair) {
  codec(pair.first, pair.second);
}

/// These follow their size, so that they can gain fields and kinds within a version.
template <class Record>
concept Framed = Is<Record, GuardHistory> || Is<Record, GuardEvent> || Is<Record, Fate> ||
                 Is<Record, JobCause> || Is<Record, GpuStatus> || Is<Record, Request>;

constexpr Witness last_of(Witness /*any*/) { return Witness::scheduler_log; }
constexpr Scheduler last_of(Scheduler /*any*/) { return Scheduler::torque; }
constexpr Scope last_of(Scope /*any*/) { return Scope::part; }
constexpr Severity last_of(Severity /*any*/) { return Severity::critical; }
constexpr JobState last_of(JobState /*any*/) { return JobState::unknown; }
constexpr CauseKind last_of(CauseKind /*any*/) { return CauseKind::gpu_fault; }
constexpr Doing last_of(Doing /*any*/) { return Doing::ending; }
constexpr ErrandAnswer::Result last_of(ErrandAnswer::Result /*any*/) {
  return ErrandAnswer::Result::failed;
}
constexpr GuardEventKind last_of(GuardEventKind /*any*/) { return GuardEventKind::gpu_fault; }

class Writer {
 public:
  template <class... Values>
  void operator()(const Values&... values) {
    (put(values), ...);
  }

  void fixed(std::uint64_t value, std::size_t size) {
    for (; size > 0; --size, value >>= 8U) bytes += static_cast<char>(value & 0xffU);
  }

  bool has_more() const { return version >= 2; }

  std::string bytes;
  std::uint8_t version = kFormatVersion;

 private:
  template <class Value>
  void put(const Value& value) {
    if constexpr (std::is_class_v<Value>) {
      fields(*this, value);
    } else {
      put(static_cast<std::uint64_t>(value));
    }
  }
  void put(const Framed auto& record) {
    Writer inner;
    inner.version = version;
    fields(inner, record);
    if (version >= 2) put(inner.bytes.size());
    bytes += inner.bytes;
  }
  void put(std::uint64_t value) { append_varint(bytes, value); }
  void put(double value) { fixed(std::bit_cast<std::uint64_t>(value), sizeof value); }
  void put(Duration value) { put(value.count()); }
  void put(Time value) { put(value.time_since_epoch()); }
  void put(const std::string& text) {
    put(text.size());
    bytes += text;
  }
  void put(const std::optional<std::string>& text) { put(text.value_or("")); }
  template <class Value>
  void put(const std::optional<Value>& value) {
    put(value.has_value());
    if (value) put(*value);
  }
  template <class Item>
  void put(const std::vector<Item>& items) {
    put(items.size());
    for (const auto& item : items) put(item);
  }
  template <class Key, class Item>
  void put(const std::map<Key, Item>& items) {
    put(std::vector<std::pair<Key, Item>>(items.begin(), items.end()));
  }
};

class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  template <class... Values>
  void operator()(Values&... values) {
    (get(values), ...);
  }

  std::uint64_t fixed(std::size_t size) {
    std::uint64_t value = 0;
    unsigned shift = 0;
    for (const char byte : take(size))
      value |= std::uint64_t{static_cast<unsigned char>(byte)} << std::exchange(shift, shift + 8);
    return value;
  }

  /// Whether the bytes ran out, or held a value that its type lacks.
  bool failed() const { return failed_ || unknown_; }
  /// From version 2 on, a record that has its own size can gain fields at its end.
  bool has_more() const { return version >= 2 && !rest_.empty(); }

  std::uint8_t version = kFormatVersion;

 private:
  std::string_view take(std::size_t size) {
    failed_ = failed_ || size > rest_.size();
    const auto taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  std::uint64_t number() {
    std::uint64_t value = 0;
    std::size_t size = 0;
    for (unsigned shift = 0; shift < 64 && size++ < rest_.size(); shift += 7) {
      const std::uint64_t byte = static_cast<unsigned char>(rest_[size - 1]);
      value |= (byte & 0x7fU) << shift;
      if (byte < 0x80) break;
    }
    take(size);
    return value;
  }

  template <class Value>
  void get(Value& value) {
    if constexpr (std::is_class_v<Value>) {
      fields(*this, value);
    } else {
      value = static_cast<Value>(number());
      if constexpr (std::is_enum_v<Value>) unknown_ = unknown_ || value > last_of(value);
    }
  }
  /// False if the record is sound, but of a kind that we do not know.
  bool get(Framed auto& record) {
    if (version < 2) {
      fields(*this, record);
      return true;
    }
    Reader inner(take(number()));
    fields(inner, record);
    failed_ = failed_ || inner.failed_;
    return !inner.unknown_;
  }
  void get(std::vector<GuardEvent>& events) {
    for (auto count = number(); count > 0 && !failed_; --count) {
      if (GuardEvent event; get(event)) events.push_back(std::move(event));
    }
  }
  void get(std::optional<JobCause>& cause) {
    if (number() != 0 && !get(cause.emplace())) cause.reset();
  }
  void get(double& value) { value = std::bit_cast<double>(fixed(sizeof value)); }
  // Within bounds, so that sums of them cannot overflow.
  void get(Duration& value) {
    value = Duration(static_cast<std::int64_t>(number()));
    failed_ = failed_ || value < Duration::zero() || to_seconds(value) > kLongestSeconds;
  }
  void get(Time& value) {
    value = Time(Duration(static_cast<std::int64_t>(number())));
    failed_ = failed_ || !kPlausibleTimes.contains(value);
  }
  void get(std::string& text) { text = take(number()); }
  void get(std::optional<std::string>& text) {
    if (const auto found = take(number()); !found.empty()) text = found;
  }
  template <class Value>
  void get(std::optional<Value>& value) {
    if (number() != 0) get(value.emplace());
  }
  template <class Item>
  void get(std::vector<Item>& items) {
    constexpr std::uint64_t kMostOnTrust = 256;
    auto count = number();
    items.reserve(std::min(count, kMostOnTrust));
    for (; count > 0 && !failed_; --count) get(items.emplace_back());
  }
  template <class Key, class Item>
  void get(std::map<Key, Item>& items) {
    std::vector<std::pair<Key, Item>> pairs;
    get(pairs);
    items = {pairs.begin(), pairs.end()};
  }

  std::string_view rest_;
  bool failed_ = false;
  bool unknown_ = false;
};

}  // namespace jobwarden::spool
