#include "cluster/worker/node_readings.hpp"

#include <algorithm>
#include <set>
#include <span>

#include "model/samples/node_part.hpp"
#include "model/samples/round.hpp"
#include "node/sources/topology.hpp"

namespace jobwarden {
namespace {

/// The rows that can say something about the job: those of its time, and the one on either side.
std::vector<const SampleRow*> rows_near(const std::vector<SampleRow>& rows, Span job) {
  std::vector<const SampleRow*> near;
  for (const SampleRow& row : rows) {
    // Outside the job, its cgroup is that of another attempt.
    if (row.job_cpus && !job.contains(row.time)) continue;
    if (row.time < job.start) near.clear();
    near.push_back(&row);
    if (row.time > job.end) break;
  }
  return near;
}

bool clock_has_jumped(const SampleRow& before, const SampleRow& row) {
  return row.boot != before.boot ||
         std::chrono::abs((row.time - before.time) - (row.monotonic - before.monotonic)) >
             std::chrono::milliseconds(1);
}

/// Applies a job's share to a node's tracks.
class ShareFilter {
 public:
  ShareFilter(const JobShare& share, InputFacts& facts) : share_(share), facts_(facts) {
    if (share.cpus) cpus_.insert(share.cpus->begin(), share.cpus->end());
  }

  bool is_the_jobs(const std::string& name, std::string_view id) {
    if (name == "gpu_memory_used" && share_.split_gpus.contains(id)) {
      facts_.missing[name] = "the agent reads the memory of all MIG instances of a GPU together";
      return false;
    }
    if (name.starts_with("gpu_")) {
      if (!share_.gpus || std::ranges::count(*share_.gpus, id) > 0) return true;
      facts_.missing[name] = share_.why_no_gpu;
      return false;
    }
    const auto cpu = cpu_of_id(id);
    if (!cpu || !share_.cpus || cpus_.contains(*cpu)) return true;
    if (cpus_.empty())
      facts_.missing[name] = "the node is shared, and no cgroup says which CPUs were the job's";
    return false;
  }

  void charge(NodeSamples& node) const {
    // The moments in which a job hands over to the next are divided, but do not make a node shared.
    node.share = share_.is_whole && !share_.is_crowded ? 1 : share_.charged.mean_or(0);
    node.charged = share_.charged;
    node.gpus_charged = share_.gpus_charged;
    node.cpus = share_.cpu_count;
  }

 private:
  const JobShare& share_;
  InputFacts& facts_;
  std::set<std::string_view> cpus_;
};

class TrackBuilder {
 public:
  TrackBuilder(const JobShare& share, std::size_t rows, InputFacts& facts)
      : share_(share, facts), rows_(rows), facts_(facts) {}

  /// Rows of one layout.
  void add(std::span<const SampleRow* const> rows) {
    const Tracks& tracks = tracks_of(*rows.front()->layout);
    for (const SampleRow* row : rows) {
      if (!row->job_cpus) note_seams(*row);
    }
    const auto add_columns = [&]<class Value>(const std::vector<Track<Value>*>& columns,
                                              auto values) {
      for (std::size_t column = 0; column < columns.size(); ++column) {
        if (columns[column] == nullptr) continue;
        auto& readings = columns[column]->readings;
        readings.resize(readings.size() + rows.size());
        auto reading = readings.end() - std::ssize(rows);
        for (const SampleRow* row : rows) {
          reading->time = row->time;
          reading++->value.emplace(static_cast<Value>((row->*values)[column]));
        }
      }
    };
    add_columns(tracks.counters, &SampleRow::counts);
    add_columns(tracks.gauges, &SampleRow::levels);
  }

  NodeSamples finish() && {
    for (auto& [name, by_id] : node_.counters) {
      // The kernel keeps these, whatever the agent does.
      if (name.starts_with("cpu_ticks_") || name == "job_cpu_us") continue;
      for (auto& [id, track] : by_id) track.restarts = reopenings_;
    }
    share_.charge(node_);
    return std::move(node_);
  }

 private:
  /// For each value of a layout; null for one that is not the job's.
  struct Tracks {
    std::vector<CounterTrack*> counters;
    std::vector<GaugeTrack*> gauges;
  };

  void note_seams(const SampleRow& row) {
    const SampleRow* before = std::exchange(previous_, &row);
    if (before == nullptr) return;
    if (clock_has_jumped(*before, row)) node_.restarts.push_back(row.time);
    if (before->opening != row.opening) reopenings_.push_back(row.time);
  }

  const Tracks& tracks_of(const SampleLayout& layout) {
    const auto [found, is_new] = by_layout_.try_emplace(&layout);
    Tracks& tracks = found->second;
    if (!is_new) return tracks;
    const auto track_at = [&](auto& by_name, std::size_t at) {
      const auto& name = layout.names[at];
      auto* track =
          share_.is_the_jobs(name, layout.ids[at]) ? &by_name[name][layout.ids[at]] : nullptr;
      if (track != nullptr) track->readings.reserve(rows_);
      return track;
    };
    for (std::size_t at = 0; at < layout.names.size(); ++at) {
      if (at >= layout.ranges.size()) {
        tracks.gauges.push_back(track_at(node_.gauges, at));
      } else if (CounterTrack* track = tracks.counters.emplace_back(track_at(node_.counters, at))) {
        track->range = static_cast<std::uint64_t>(layout.ranges[at]);
      }
    }
    for (std::size_t at = 0; at < layout.missing.size(); ++at)
      facts_.missing.emplace(layout.missing[at], layout.reasons[at]);
    for (const auto& note : layout.notes) warn_once(facts_, note);
    return tracks;
  }

  ShareFilter share_;
  std::size_t rows_;
  InputFacts& facts_;
  std::map<const SampleLayout*, Tracks> by_layout_;
  const SampleRow* previous_ = nullptr;
  std::vector<Time> reopenings_;
  NodeSamples node_;
};

}  // namespace

void add_cpuset(std::string_view list, Tenant& tenant) {
  if (auto cpus = parse_cpu_list(list); !cpus.empty()) tenant.cpusets.push_back(std::move(cpus));
}

void add_evidence(const std::vector<SampleRow>& rows, NodeEvidence& evidence) {
  const Span job = evidence.job.span;
  std::set<std::string_view> lists;
  std::set<const SampleLayout*> layouts;
  for (const SampleRow& row : rows) {
    const SampleLayout& layout = *row.layout;
    evidence.node_cpus = static_cast<int>(layout.node_cpus);
    if (row.job_cpus && job.contains(row.time)) lists.insert(*row.job_cpus);
    // MIG instances change between jobs.
    if (!layout.gpu_places.empty() && (evidence.gpu_places.empty() || row.time <= job.end))
      evidence.gpu_places = layout.gpu_places;
    if (!layouts.insert(&layout).second) continue;
    for (std::size_t at = 0; at < layout.names.size(); ++at) {
      if (layout.names[at].starts_with("gpu_")) evidence.gpus.insert(layout.ids[at]);
    }
  }
  for (const auto list : lists) add_cpuset(list, evidence.job);
}

NodeSamples to_node_samples(const std::vector<SampleRow>& rows, Span job, const JobShare& share,
                            InputFacts& facts) {
  auto near = rows_near(rows, job);
  TrackBuilder builder(share, near.size(), facts);
  for (const SampleRow* row : near) {
    if (facts.step == Duration::zero() && row->step != Duration::zero()) facts.step = row->step;
  }
  // The rows of the job's cgroup lie between the node's, and have tracks of their own.
  std::ranges::stable_partition(near, [](const SampleRow* row) { return !row->job_cpus; });
  for (std::span rest = near; !rest.empty();) {
    std::size_t alike = 1;
    while (alike < std::min(rest.size(), kRoundsAtOnce) && rest[alike]->layout == rest[0]->layout)
      ++alike;
    builder.add(rest.first(alike));
    rest = rest.subspan(alike);
  }
  NodeSamples node = std::move(builder).finish();
  if (!near.empty()) node.step = near.front()->step;
  sort_readings(node);
  return node;
}

NodeSamples to_node_samples(const JobNode& found, Span job, const JobShare& share,
                            InputFacts& facts) {
  if (!found.fetched) return to_node_samples(found.rows, job, share, facts);
  NodeSamples node = found.fetched->samples;
  ShareFilter filter(share, facts);
  keep_tracks(node, std::bind_front(&ShareFilter::is_the_jobs, &filter));
  filter.charge(node);
  load_what_fits(node);
  return node;
}

}  // namespace jobwarden
