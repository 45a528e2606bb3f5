#include "cluster/job_aggregation.hpp"

#include "cluster/node_readings.hpp"
#include "cluster/upkeep.hpp"
#include "core/text.hpp"
#include "store/save_report.hpp"

namespace jobwarden {
namespace {

Job job_of(const Attempt& attempt, Span span) {
  const JobNotice& known = attempt.known;
  Job job{known.id, known.cluster, known.user,      known.project, {},
          span,     known.state,   known.exit_code, known.name,    known.command};
  for (const NodeGrant& grant : attempt.grants) job.nodes.push_back(grant.node);
  return job;
}

ByName<int> count_neighbours(PostgresConnection& store, std::int64_t key, const Job& job) {
  const Duration edge = std::min(kHandOver, job.span.length() / 2);
  auto rows = store.query(
      "SELECT node, count(*) FROM job_allocation own JOIN job_allocation other USING (node)"
      " JOIN scheduled_job ON scheduled_job.scheduled_key = other.scheduled_key"
      " WHERE own.scheduled_key = $1 AND other.scheduled_key <> $1 AND cluster = $2"
      " AND other.end_ns > $3 AND other.start_ns < $4 GROUP BY node",
      key, job.cluster, job.span.start + edge, job.span.end - edge);
  ByName<int> counts;
  std::string node;
  for (int count = 0; rows.next(node, count);) counts[node] = count;
  return counts;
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

JobReport aggregate_nodes(PostgresConnection& store, const ScheduledJob& scheduled,
                          const Attempt& attempt, const Job& job, AggregateOptions options) {
  options.guard = attempt.known.guard;
  // More would only wait for the one connection.
  options.threads = std::min<std::size_t>(options.threads, 3);
  InputFacts facts;
  warn_of_dropped_samples(store, job, facts);
  ByName<int> neighbours = count_neighbours(store, scheduled.key, job);
  SampleReader reader(store, job.cluster, scheduled.scheduler_id,
                      {job.span.start - kSampleMargin, job.span.end + kSampleMargin});
  Aggregator aggregator(facts, job, options);
  std::vector<SqlRow> shares;
  std::vector<std::string> shared;
  std::vector<std::string> crowded;
  auto next_grant = attempt.grants.begin();
  aggregator.add_all([&]() -> std::optional<PendingNode> {
    while (next_grant != attempt.grants.end()) {
      const NodeGrant& grant = *next_grant++;
      const auto rows = reader.read(grant.node);
      NodeEvidence evidence{.grant = grant, .neighbours = neighbours[grant.node]};
      add_evidence(rows, job.span, evidence);
      const JobShare share = decide_share(evidence);
      shares.push_back(sql_row(scheduled.key, grant.node, share.cpus, share.gpus));
      if (rows.empty()) continue;
      if (!share.is_whole()) shared.push_back(grant.node);
      if (share.is_whole() && evidence.neighbours > 0) crowded.push_back(grant.node);
      auto node =
          std::make_shared<const NodeSamples>(to_node_samples(rows, job.span, share, facts));
      if (facts.step != Duration::zero()) return PendingNode{grant.node, [node] { return node; }};
      // A later node will set the step, and no other thread may be reading it then.
      aggregator.add(grant.node, *node);
    }
    return std::nullopt;
  });
  if (!shared.empty()) {
    facts.warnings.push_back(fmt::format(
        "the job had only part of {}: figures of scope node or socket are node-wide and include "
        "other jobs; cpu_j and base_j are its share",
        name_some(shared)));
  }
  if (!crowded.empty()) {
    facts.warnings.push_back(
        fmt::format("other jobs had the same CPUs of {}: the figures and the energy include theirs",
                    name_some(crowded)));
  }
  store.query("DELETE FROM job_share WHERE scheduled_key = $1", scheduled.key);
  store.insert("job_share", shares);
  JobReport report = std::move(aggregator).finish();
  report.allocation.shared = report.allocation.shared || !crowded.empty();
  return report;
}

}  // namespace

void aggregate_scheduled_job(PostgresConnection& store, const ScheduledJob& job,
                             const AggregateOptions& options, const FindingOptions& findings) {
  if (!job.attempt) {
    store.query("DELETE FROM job WHERE scheduled_key = $1", job.key);
    return;
  }
  const Attempt& attempt = *job.attempt;
  const Span span{job.span.start,
                  job.has_ended() ? job.span.end : std::max(job.span.start, wall_now())};
  JobReport report{.job = job_of(attempt, span)};
  const bool has_expired = span.start < samples_gone_before(store);
  const auto stored = has_expired ? load_scheduled_report(store, job.key) : std::nullopt;
  // Without metrics, the new record inherits the stored ones.
  if (!stored || stored->metrics.empty() || stored->job.state == JobState::running)
    report = aggregate_nodes(store, job, attempt, report.job, options);
  report.guard = attempt.known.guard;
  if (has_expired) report.warnings.emplace_back("some or all of the job's samples had expired");
  if (attempt.grants.empty()) report.warnings.emplace_back("the scheduler named no nodes");
  if (attempt.known.witness == Witness::guess) {
    report.warnings.emplace_back(
        "no end was reported for this job, so its end is a guess and its figures may include later "
        "jobs");
  }
  if (report.job.state == JobState::unknown && attempt.known.witness != Witness::scheduler_log)
    report.warnings.emplace_back("how the job ended is known only once `job backfill` has run");
  complete_report(report, findings);
  save_report(store, report, job.key);
}

}  // namespace jobwarden
