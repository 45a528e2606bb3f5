#include "cluster/worker/job_aggregation.hpp"

#include <algorithm>
#include <climits>
#include <tuple>

#include "base/core/text.hpp"
#include "cluster/worker/job_nodes.hpp"
#include "cluster/worker/node_faults.hpp"
#include "cluster/worker/node_readings.hpp"
#include "cluster/worker/share_tally.hpp"
#include "model/job/faults.hpp"
#include "model/job/forgetting.hpp"
#include "storage/store/save_report.hpp"

namespace jobwarden {
namespace {

/// By the scheduler's word, which needs no samples.
std::optional<int> gpus_held(const Attempt& attempt) {
  if (attempt.known.gpu_count) return attempt.known.gpu_count;
  int named = 0;
  for (const NodeGrant& grant : attempt.grants) {
    if (!grant.gpus) return std::nullopt;
    named += static_cast<int>(grant.gpus->size());
  }
  return attempt.grants.empty() ? std::nullopt : std::optional(named);
}

std::optional<int> cpus_granted(const Attempt& attempt) {
  std::int64_t sum = 0;
  for (const NodeGrant& grant : attempt.grants) {
    if (!grant.cpu_count) return std::nullopt;
    sum += *grant.cpu_count;
  }
  return sum > 0 && sum <= INT_MAX ? std::optional(static_cast<int>(sum)) : std::nullopt;
}

Job job_of(const Attempt& attempt, Span span) {
  const JobNotice& known = attempt.known;
  Job job{known.id, known.cluster, known.user,      known.project, {},
          span,     known.state,   known.exit_code, known.name,    known.command};
  job.fate = known.fate;
  job.tags = known.tags;
  for (const NodeGrant& grant : attempt.grants) job.nodes.push_back(grant.node);
  job.request = known.request;
  job.request.fill_in({.cpus = cpus_granted(attempt), .gpus = gpus_held(attempt)});
  // The record's own nodes and start are the scheduler's.
  job.request.nodes.reset();
  job.request.granted.reset();
  return job;
}

void warn_of_dropped_samples(PostgresConnection& store, const Job& job, InputFacts& facts) {
  const auto nodes = store
                         .query(
                             "SELECT DISTINCT node FROM sample_loss WHERE node = ANY ($1)"
                             " AND last_time >= $2 AND first_time <= $3 ORDER BY node",
                             job.nodes, Timestamp{job.span.start}, Timestamp{job.span.end})
                         .column<std::string>();
  if (!nodes.empty())
    facts.warnings.push_back("a full spool dropped samples of " + name_some(nodes));
}

Aggregation aggregate_nodes(PostgresConnection& store, const ScheduledJob& scheduled,
                            const Attempt& attempt, const Job& job, AggregateOptions options,
                            PrometheusSource* prometheus, ShareTally& shares) {
  options.guard = attempt.known.guard;
  // More would only wait for the one connection.
  options.threads = std::min<std::size_t>(options.threads, 3);
  GuardHistory guard = attempt.known.guard;
  InputFacts facts;
  warn_of_dropped_samples(store, job, facts);
  JobNodes nodes(store, scheduled, attempt, job.span, prometheus, options.node_types);
  Aggregator aggregator(facts, job, options);
  std::set<std::string> nodes_with_agents;
  auto next_grant = attempt.grants.begin();
  const auto next_node = [&]() -> std::optional<PendingNode> {
    while (next_grant != attempt.grants.end()) {
      const NodeGrant& grant = *next_grant++;
      const JobNode found = nodes.read(grant);
      const JobShare share = shares.add(found);
      if (found.is_silent()) continue;
      if (!found.fetched) nodes_with_agents.insert(grant.node);
      auto node = std::make_shared<NodeSamples>(to_node_samples(found, job.span, share, facts));
      move_faults(*node, grant.node, job, guard);
      return PendingNode{grant.node, [node] { return node; }};
    }
    return std::nullopt;
  };
  // The first node that states a step sets it, which must be before other threads read it.
  while (facts.step == Duration::zero()) {
    const auto node = next_node();
    if (!node) break;
    aggregator.add(node->name, *node->load());
  }
  aggregator.add_all(next_node);
  shares.finish(facts);
  Aggregation aggregation = std::move(aggregator).finish();
  shares.mark(aggregation.figures);
  aggregation.nodes_with_agents = std::move(nodes_with_agents);
  aggregation.figures.guard = std::move(guard);
  if (const auto gpus = gpus_held(attempt); gpus > 0) aggregation.figures.allocation.gpus = gpus;
  if (const auto cpus = cpus_granted(attempt)) aggregation.figures.allocation.cpus = cpus;
  return aggregation;
}

/// The agents tell of faults among their samples, which a refresh reads only once or twice.
void keep_earlier_faults(PostgresConnection& store, std::int64_t key, JobReport& report) {
  const auto faulty = store.query(
      "SELECT 1 FROM job JOIN guard_event USING (job_key) WHERE scheduled_key = $1 AND fault IS "
      "NOT NULL",
      key);
  const auto stored = faulty.count() > 0 ? load_scheduled_report(store, key) : std::nullopt;
  if (!stored) return;
  auto& events = report.guard.events;
  for (const GuardEvent& earlier : stored->guard.events) {
    const auto is_it = [&](const GuardEvent& event) {
      return std::tie(event.fault, event.node, event.gpu) ==
             std::tie(earlier.fault, earlier.node, earlier.gpu);
    };
    if (!earlier.fault) continue;
    std::erase_if(events, is_it);
    events.push_back(earlier);
  }
  std::ranges::stable_sort(events, {}, &GuardEvent::time);
}

}  // namespace

void aggregate_scheduled_job(PostgresConnection& store, const ScheduledJob& job,
                             const AggregateOptions& options, const FindingOptions& findings,
                             PrometheusSource* prometheus) {
  if (!job.attempt || is_placeholder(job.attempt->known)) {
    store.query("DELETE FROM job WHERE scheduled_key = $1", job.key);
    return;
  }
  const Attempt& attempt = *job.attempt;
  const Span span{job.span.start,
                  job.has_ended() ? job.span.end : std::max(job.span.start, wall_now())};
  Aggregation aggregation{{.job = job_of(attempt, span)}};
  JobReport& report = aggregation.figures;
  const bool has_expired = samples_have_expired(store, job, prometheus);
  const auto stored = has_expired ? load_scheduled_report(store, job.key) : std::nullopt;
  // Without metrics, the new record inherits the stored ones.
  if (!stored || stored->metrics.empty() || stored->job.state == JobState::running) {
    ShareTally shares(job.key);
    aggregation = aggregate_nodes(store, job, attempt, report.job, options, prometheus, shares);
    shares.save(store);
  } else {
    // The agent's faults are among the samples that have expired.
    report.guard = gravest_fault(stored->guard) != nullptr ? stored->guard : attempt.known.guard;
  }
  // Not at the very start, which is the time of a fault that was there before.
  report.job.fate.cause = with_faults(report.job.fate.cause, report.job.state, report.guard,
                                      {span.start + Duration(1), span.end});
  if (has_expired) report.warnings.emplace_back("some or all of the job's samples had expired");
  if (attempt.grants.empty()) report.warnings.emplace_back("the scheduler named no nodes");
  if (attempt.known.witness == Witness::guess) {
    report.warnings.emplace_back(
        "no end was reported for this job, so its end is a guess and its figures may include later "
        "jobs");
  }
  if (report.job.state == JobState::unknown && attempt.known.witness != Witness::scheduler_log)
    report.warnings.emplace_back("how the job ended is known only once `job backfill` has run");
  save_report(store, judge(std::move(aggregation), findings), job.key);
}

void refresh_scheduled_job(PostgresConnection& store, const ScheduledJob& job, Time as_of,
                           const AggregateOptions& options, const FindingOptions& findings,
                           PrometheusSource* prometheus) {
  if (!job.attempt) return;
  const Duration window = std::max<Duration>(
      std::chrono::minutes(30), 2 * capped_seconds(findings.rules->sufficiency.min_seconds));
  const Span latest{std::max(job.span.start, as_of - window), as_of};
  ShareTally shares(job.key);
  Aggregation aggregation = aggregate_nodes(store, job, *job.attempt, job_of(*job.attempt, latest),
                                            options, prometheus, shares);
  shares.save(store);
  if (latest.start > job.span.start) {
    JobReport& report = aggregation.figures;
    report.figures_from = std::exchange(report.job.span.start, job.span.start);
    // It would be taken for the whole job's.
    report.energy = {.base_j = report.energy.base_j * to_seconds(report.job.span.length()) /
                               to_seconds(window)};
    report.warnings.push_back(
        fmt::format("the metrics and findings are of the last {}", format_duration(window)));
    keep_earlier_faults(store, job.key, report);
  }
  save_report(store, judge(std::move(aggregation), findings), job.key);
}

std::optional<JobReport> stretch_of_scheduled_job(PostgresConnection& store, std::int64_t key,
                                                  Span stretch, const AggregateOptions& options) {
  // About two seconds of work.
  constexpr double kMostNodeHours = 400;
  const ScheduledJob job = load_scheduled_job(store, key);
  if (!job.attempt || static_cast<double>(job.attempt->grants.size()) *
                              to_seconds(stretch.length() + 2 * kSampleMargin) >
                          kMostNodeHours * 3600)
    return std::nullopt;
  ShareTally shares(key);
  return aggregate_nodes(store, job, *job.attempt, job_of(*job.attempt, stretch), options, nullptr,
                         shares)
      .figures;
}

}  // namespace jobwarden
