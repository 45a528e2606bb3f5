#include "cluster/worker/namesakes.hpp"

#include <map>

namespace jobwarden {
namespace {

/// What ties rows to a job, the weakest first.
enum class Tie : std::uint8_t { none, its_cgroup, its_cluster };

/// The rows of one agent, from one opening of its counters to the next.
struct AgentSession {
  Span span;
  Tie tie = Tie::none;
  bool stays = true;
};

/// One machine's sessions follow each other, though its clock may be set back a little.
bool run_side_by_side(Span one, Span other) {
  return one.start <= other.end && other.start <= one.end &&
         2 * one.overlap(other) >= std::min(one.length(), other.length());
}

}  // namespace

std::optional<std::vector<std::string>> drop_namesakes(std::vector<SampleRow>& rows, Span job,
                                                       bool name_is_shared) {
  std::map<std::pair<std::int64_t, std::int64_t>, AgentSession> sessions;
  for (const SampleRow& row : rows) {
    AgentSession& session =
        sessions.try_emplace({row.boot, row.opening}, AgentSession{{row.time, row.time}})
            .first->second;
    session.span.end = row.time;
    if (row.job_cpus && job.contains(row.time))
      session.tie = std::max(session.tie, Tie::its_cgroup);
    if (row.names_cluster) session.tie = Tie::its_cluster;
  }
  std::vector<std::string> staying;
  for (auto& [key, session] : sessions) {
    session.stays = !name_is_shared || session.tie != Tie::none;
    for (const auto& [other_key, other] : sessions) {
      if (other_key != key && other.tie >= session.tie &&
          run_side_by_side(session.span, other.span))
        session.stays = false;
    }
    if (session.stays) staying.push_back(fmt::format("{}/{}", key.first, key.second));
  }
  if (staying.size() == sessions.size()) return std::nullopt;
  std::erase_if(rows,
                [&](const SampleRow& row) { return !sessions.at({row.boot, row.opening}).stays; });
  return staying;
}

}  // namespace jobwarden
