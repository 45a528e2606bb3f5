#include "cluster/agent/textfile.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "analysis/aggregate/series_finder.hpp"
#include "base/core/text.hpp"
#include "cluster/agent/job_notes.hpp"
#include "model/samples/node_part.hpp"
#include "node/sources/topology.hpp"

namespace jobwarden {
namespace {

template <class Value>
void add_columns(const std::vector<Column<Value>>& columns, Time time,
                 ByName<ByName<Track<Value>>>& tracks) {
  for (const Column<Value>& column : columns) {
    for (const auto& [id, value] : column.values) {
      Track<Value>& track = tracks[column.name][id];
      track.range = column.range;
      track.readings.push_back({time, value});
    }
  }
}

/// Counters at both ends of the interval, by the monotonic clock, and gauges at its end.
NodeSamples interval_of(const NodeRound* before, const NodeRound& now) {
  NodeSamples samples{.step = now.round.step};
  if (before != nullptr && before->opening == now.opening)
    add_columns(before->round.counters, Time(before->round.monotonic), samples.counters);
  add_columns(now.round.counters, Time(now.round.monotonic), samples.counters);
  add_columns(now.round.gauges, Time(now.round.monotonic), samples.gauges);
  return samples;
}

std::set<std::string> gpus_in(const JobNotice& note, const std::vector<std::string>& places) {
  std::set<std::string> gpus;
  for (const std::string_view listed : split(note.node_gpus, ',')) {
    const auto number = parse_number<std::size_t>(trim(listed));
    if (!number) continue;
    if (!note.gpus_by_position) {
      gpus.insert(std::to_string(*number));
    } else if (*number < places.size() && !places[*number].empty()) {
      gpus.insert(places[*number]);
    }
  }
  return gpus;
}

}  // namespace

Textfile::Textfile(TextfileOptions options, HostSpool spool, Log log)
    : options_(std::move(options)), spool_(std::move(spool)), log_(std::move(log)) {
  or_throw(write(""));
  ask_for_job_notes(spool_);
}

Textfile::~Textfile() { ::unlink(path().c_str()); }

Result<void> Textfile::write(std::string_view text) const {
  auto written = write_file_atomically(path(), text);
  // node_exporter has a user of its own.
  if (written) ::chmod(path().c_str(), 0644);
  return written;
}

void Textfile::for_each_value(const NodeRound& now, const std::set<int>* cpus,
                              const Visit& visit) const {
  const auto before = std::ranges::find(before_, now.scheduler_id, &NodeRound::scheduler_id);
  NodeSamples samples = interval_of(before == before_.end() ? nullptr : &*before, now);
  if (cpus != nullptr) {
    keep_tracks(samples, [&](const std::string& /*name*/, const std::string& id) {
      return cpus->contains(parse_number<int>(cpu_of_id(id).value_or("")).value_or(-1));
    });
  }
  const Time end(now.round.monotonic);
  const InputFacts facts;
  for (const Metric& metric : options_.catalogue->metrics()) {
    if (cpus != nullptr && metric.scope != Scope::cpu) continue;
    // A series for each of hundreds of CPUs would outnumber all the others.
    Metric summed = metric;
    if (metric.scope == Scope::cpu) summed.scope = Scope::node;
    SeriesFinder finder(summed, facts, *options_.catalogue, options_.base_power_w);
    finder.settle_scope(samples);
    finder.for_each_series(samples, {end - now.round.step, end},
                           [&](const Slices& series, Formula& formula) {
                             if (series.slices.empty()) return;
                             const double seconds = to_seconds(series.slices[0].span.length());
                             if (const auto value = formula.evaluate(series.amounts_of(0), seconds))
                               visit(metric, series.id, *value);
                           });
  }
}

void Textfile::add_job(const NodeRound& node, const NodeRound& job, const std::string& id,
                       bool is_alone, Exposition& out) const {
  const auto add = [&](const Metric& metric, std::string_view /*part*/, double value) {
    out.add(metric, metric.name.starts_with("job_") ? "" : "job_", {{"jobid", id}}, value);
  };
  for_each_value(job, nullptr, add);
  const std::set<int> cpus = parse_cpu_list(job.job_cpus.value_or(""));
  // A cpuset of the whole node confines nothing, so other jobs' work would count.
  const bool is_confined =
      !is_nearly_all(static_cast<double>(cpus.size()), static_cast<int>(node.node_cpus));
  if (!cpus.empty() && (is_confined || is_alone)) for_each_value(node, &cpus, add);
}

void Textfile::update(const std::vector<NodeRound>& rounds) {
  const NodeRound& node = rounds.front();
  const auto jobs = std::span(rounds).subspan(1);
  std::set<std::string> cgroups;
  for (const NodeRound& job : jobs) cgroups.insert(job.scheduler_id.value_or(""));
  auto notes = take_job_notes(spool_, cgroups);
  Exposition out;
  ByName<std::vector<std::string>> jobs_of_gpu;
  for (const NodeRound& job : jobs) {
    const std::string cgroup = job.scheduler_id.value_or("");
    const JobNotice& note = notes[cgroup];
    const std::string& id = note.scheduler_id.empty() ? cgroup : note.scheduler_id;
    out.add(
        "job_info", "A job that is on the node",
        {{"jobid", id}, {"user", note.user.value_or("")}, {"project", note.project.value_or("")}},
        1);
    add_job(node, job, id, jobs.size() == 1, out);
    for (const std::string& gpu : gpus_in(note, node.gpu_places)) {
      out.add("job_gpu_info", "A GPU that a job has, or has a part of",
              {{"jobid", id}, {"gpu", gpu}}, 1);
      jobs_of_gpu[gpu].push_back(id);
    }
  }
  for_each_value(node, nullptr, [&](const Metric& metric, std::string_view id, double value) {
    const bool is_placed = metric.scope == Scope::gpu || metric.scope == Scope::socket;
    Exposition::Labels labels;
    labels[std::string(scope_name(is_placed ? metric.scope : Scope::part))] = id;
    // Repeated for several jobs, a card's power would add up to too much.
    if (metric.scope == Scope::gpu && entry(jobs_of_gpu, id).size() == 1)
      labels["jobid"] = entry(jobs_of_gpu, id).front();
    out.add(metric, "", labels, value);
  });
  out.add("sample_timestamp_seconds", "When the agent took these readings", {},
          to_seconds(node.round.wall.time_since_epoch()));
  before_ = rounds;
  const auto written = write(out.text());
  const std::string problem = written ? "" : written.error().message;
  if (!written) ::unlink(path().c_str());
  if (std::exchange(problem_, problem) != problem && !problem.empty()) log_(problem);
}

}  // namespace jobwarden
