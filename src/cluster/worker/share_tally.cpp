#include "cluster/worker/share_tally.hpp"

#include "base/core/text.hpp"

namespace jobwarden {

JobShare ShareTally::add(const JobNode& node) {
  const NodeGrant& grant = node.evidence.job.grant;
  JobShare share = decide_share(node.evidence);
  // Of a node that is fetched, no agent's session counts.
  const auto sessions = node.fetched ? std::optional(std::vector<std::string>()) : node.sessions;
  rows_.push_back(sql_row(key_, grant.node, share.cpus, share.gpus, sessions));
  if (node.fetched)
    fetch_warnings_.insert(node.fetched->warnings.begin(), node.fetched->warnings.end());
  if (node.sessions && node.rows.empty()) namesakes_.push_back(grant.node);
  if (share.count_is_of_cores) counted_in_cores_.push_back(grant.node);
  if (share.is_crowded) crowded_.push_back(grant.node);
  if (!share.is_known && node.evidence.node_cpus == 0 && node.evidence.others.empty()) {
    unsized_.push_back(grant);
    return share;
  }
  if (!share.is_whole) partial_.push_back(grant.node);
  if (!share.is_known) unknown_.push_back(grant.node);
  if (node.is_silent()) silent_share_ += share.charged.mean_or(0);
  if (share.is_known && node.evidence.others.empty())
    share_by_count_[grant.cpu_count] = share.charged.mean_or(0);
  return share;
}

void ShareTally::finish(InputFacts& facts) {
  // A node that no agent has described is taken to be like those with as many of the job's CPUs.
  for (const NodeGrant& grant : unsized_) {
    if (const auto like = share_by_count_.find(grant.cpu_count); like != share_by_count_.end()) {
      silent_share_ += like->second;
    } else {
      unknown_.push_back(grant.node);
    }
  }
  facts.silent_share = silent_share_;
  for (const std::string& warning : fetch_warnings_) warn_once(facts, warning);
  const auto warn = [&](const std::vector<std::string>& nodes, std::string_view text) {
    if (!nodes.empty()) facts.warnings.push_back(fmt::format(fmt::runtime(text), name_some(nodes)));
  };
  warn(partial_,
       "the job had only part of {}: figures of scope node or socket are node-wide and include "
       "other jobs; cpu_j and base_j are its share");
  warn(crowded_,
       "other jobs had the same CPUs of {}: the figures include theirs, and the hours and the "
       "energy are divided among them");
  warn(counted_in_cores_,
       "the job is charged all of {}: it was alone there, and its CPU count is half of the node's, "
       "which is taken to count cores and not threads");
  warn(unknown_,
       "the job's share of {} is unknown, and so are its node-hours and cpu_j: that takes the "
       "number of its CPUs from the scheduler, and of the node's from an agent or an exporter");
  warn(namesakes_,
       "samples of {} were left out, as they may be of another cluster's node of that name; give "
       "each agent its --cluster");
}

void ShareTally::save(PostgresConnection& store) const {
  // Or a report without figures would inherit those that were made before the namesake was known.
  if (!namesakes_.empty()) {
    store.query(
        "DELETE FROM job WHERE scheduled_key = $1 AND NOT EXISTS"
        " (SELECT FROM job_share WHERE scheduled_key = $1 AND sessions IS NOT NULL)",
        key_);
  }
  store.query("DELETE FROM job_share WHERE scheduled_key = $1", key_);
  store.insert("job_share", rows_);
}

void ShareTally::mark(JobReport& report) const {
  if (!partial_.empty() || !crowded_.empty()) report.allocation.shared = true;
  if (unknown_.empty()) return;
  report.allocation.nodes.reset();
  report.energy.cpu_j.reset();
}

}  // namespace jobwarden
