#include "cluster/scheduler/attempts.hpp"

#include <map>
#include <ranges>
#include <set>

#include "base/core/host_list.hpp"
#include "base/core/text.hpp"
#include "cluster/scheduler/sightings.hpp"

namespace jobwarden {
namespace {

using namespace std::chrono_literals;

/// The sightings of one attempt, the most trusted first.
struct Gathering {
  JobNotice known;
  Time start;
  std::optional<Witness> end_by;
  std::map<std::pair<Witness, std::string>, JobNotice> by_source;
  std::vector<JobNotice> runs;
};

/// How far apart in time, if the sighting can be of this attempt.
std::optional<Duration> distance_between(const Gathering& attempt, const JobNotice& sighting) {
  const JobNotice& known = attempt.known;
  const bool from_log = sighting.witness == Witness::scheduler_log;
  if (!from_log && attempt.by_source.contains({sighting.witness, sighting.node}))
    return std::nullopt;
  const Time never = Time::max() - 24h;
  const Time end = known.end.value_or(never);
  if (!sighting.start) {
    const Time seen = sighting.end.value_or(never);
    if (seen < attempt.start || seen > end + kHookDelay) return std::nullopt;
    return std::chrono::abs(seen - known.end.value_or(attempt.start));
  }
  if (sighting.restarts && known.restarts && sighting.restarts != known.restarts)
    return std::nullopt;
  // Logs have whole seconds and hooks run late, but one log's attempts may follow at once.
  const Duration slack = from_log ? 0s : (sighting.witness == known.witness ? 2s : 60s);
  const Time start = *sighting.start;
  const Time reach = sighting.end.value_or(start + kHookDelay);
  const bool overlaps = start < end + slack && reach + slack > attempt.start;
  const bool starts_another = from_log && !known.end && start > attempt.start + kHookDelay;
  if (start != attempt.start && (!overlaps || starts_another)) return std::nullopt;
  return std::chrono::abs(start - attempt.start);
}

void absorb(Gathering& attempt, const JobNotice& sighting) {
  JobNotice& known = attempt.known;
  attempt.by_source.try_emplace({sighting.witness, sighting.node}, sighting);
  fill_in(known, sighting);
  const bool later_node = attempt.end_by == Witness::node_hook &&
                          sighting.witness == Witness::node_hook && sighting.end > known.end;
  if (sighting.end && (attempt.end_by < sighting.witness || later_node)) {
    known.end = std::max(*sighting.end, attempt.start);
    attempt.end_by = sighting.witness;
  }
}

std::vector<Gathering> gather(const std::vector<JobNotice>& sightings) {
  std::vector<Gathering> attempts;
  for (const JobNotice& sighting : sightings) {
    Gathering* nearest = nullptr;
    Duration least = Duration::max();
    for (Gathering& attempt : attempts) {
      const Duration distance = distance_between(attempt, sighting).value_or(Duration::max());
      if (distance >= least) continue;
      least = distance;
      nearest = &attempt;
    }
    if (nearest == nullptr && sighting.start && sighting.witness != Witness::guess)
      nearest = &attempts.emplace_back(Gathering{sighting, *sighting.start});
    if (nearest != nullptr) absorb(*nearest, sighting);
  }
  std::ranges::sort(attempts, {}, &Gathering::start);
  return attempts;
}

/// Anybody on a node can send one, so it counts only for the sender's own job.
void assign_run(std::vector<Gathering>& attempts, const JobNotice& run) {
  const Time start = run.start.value_or(Time());
  for (Gathering& attempt : std::views::reverse(attempts)) {
    if (start + 2s < attempt.start) continue;
    if (run.user == attempt.known.user && start <= attempt.known.end.value_or(start) + 2s)
      attempt.runs.push_back(run);
    return;
  }
}

std::vector<int> expand_cpu_counts(std::string_view list, std::size_t nodes) {
  std::vector<int> counts;
  for (const auto item : split(list, ',')) {
    const auto mark = item.find("(x");
    const auto count = parse_number<int>(item.substr(0, mark));
    const auto times =
        mark == std::string_view::npos
            ? 1
            : parse_number<std::size_t>(item.substr(mark + 2, item.size() - mark - 3));
    if (!count || !times || *times > nodes - counts.size()) return {};
    counts.insert(counts.end(), *times, *count);
  }
  return counts.size() == nodes ? counts : std::vector<int>();
}

std::vector<NodeGrant> grants_of(const Gathering& attempt) {
  const auto nodes = expand_host_list(attempt.known.nodes).value_or(std::vector<std::string>());
  // A hook has each node's count, where a log may have only the average.
  const auto hook = attempt.by_source.find({Witness::hook, ""});
  const bool hook_knows = hook != attempt.by_source.end() && !hook->second.cpus_per_node.empty() &&
                          hook->second.nodes == attempt.known.nodes;
  const auto counts =
      expand_cpu_counts((hook_knows ? hook->second : attempt.known).cpus_per_node, nodes.size());
  std::vector<NodeGrant> grants;
  std::set<std::string_view> seen;
  for (std::size_t at = 0; at < nodes.size(); ++at) {
    if (!seen.insert(nodes[at]).second) continue;
    NodeGrant& grant = grants.emplace_back(NodeGrant{nodes[at]});
    if (!counts.empty()) grant.cpu_count = counts[at];
    const auto own = attempt.by_source.find({Witness::node_hook, nodes[at]});
    if (own == attempt.by_source.end()) continue;
    if (own->second.node_cpus) grant.cpu_count = own->second.node_cpus;
    if (own->second.node_gpus.empty()) continue;
    grant.gpus_by_position = own->second.gpus_by_position;
    auto& gpus = grant.gpus.emplace();
    for (const auto gpu : split(own->second.node_gpus, ',')) gpus.emplace_back(trim(gpu));
    std::erase(gpus, "none");
  }
  return grants;
}

/// A run knows more of an end than a hook's exit code says, but the scheduler has the last word.
void add_word_of_run(const JobNotice& run, JobNotice& known) {
  if (!known.command) known.command = run.command;
  if (run.name) known.name = run.name;
  known.tags.insert(run.tags.begin(), run.tags.end());
  known.request.fill_in(run.request);
  const bool is_vague = known.state == JobState::failed || known.state == JobState::unknown;
  const bool only_saw_a_signal =
      known.state == JobState::cancelled && known.witness != Witness::scheduler_log;
  const bool was_cut_short =
      run.fate.cause && (run.state == JobState::timeout || run.state == JobState::interrupted);
  if ((is_vague && is_ended_by_guard(run.state)) ||
      ((is_vague || only_saw_a_signal) && was_cut_short))
    known.state = run.state;
  Fate told = run.fate;
  told.requeues.reset();
  if (known.state == JobState::completed || known.state == JobState::running) told.cause.reset();
  known.fate.fill_in(told);
}

/// Whether one run that reported progress began after another had ended.
bool counts_in_turn(const std::vector<JobNotice>& runs) {
  Time first_end = Time::max();
  Time last_start;
  for (const JobNotice& run : runs) {
    if (run.fate.progress == Progress()) continue;
    first_end = std::min(first_end, run.end.value_or(first_end));
    last_start = std::max(last_start, run.start.value_or(last_start));
  }
  return first_end < last_start;
}

Attempt conclude(Gathering gathered) {
  Attempt attempt{gathered.known, grants_of(gathered)};
  JobNotice& known = attempt.known;
  known.witness = gathered.end_by.value_or(known.witness);
  if (known.id.empty()) known.id = known.scheduler_id;
  if (!known.end) known.state = JobState::running;
  if (known.witness == Witness::guess) known.state = JobState::interrupted;

  std::set<std::string_view> nodes;
  for (const NodeGrant& grant : attempt.grants) nodes.insert(grant.node);
  std::erase_if(gathered.runs, [&](const JobNotice& run) { return !nodes.contains(run.node); });
  known.guard = join_guards(gathered.runs);
  for (const JobNotice& run : gathered.runs) add_word_of_run(run, known);
  // The job's energy is then not that of one run's steps.
  if (counts_in_turn(gathered.runs))
    known.fate.progress.steps.done = known.fate.progress.tokens.done = std::nullopt;
  return attempt;
}

}  // namespace

std::vector<Attempt> find_attempts(const std::vector<JobNotice>& notices) {
  std::vector<Gathering> gathered = gather(find_sightings(notices));
  for (std::size_t next = 1; next < gathered.size(); ++next) {
    Gathering& before = gathered[next - 1];
    if (!before.known.end) absorb(before, {.witness = Witness::guess, .end = gathered[next].start});
  }
  for (const JobNotice& notice : notices) {
    if (notice.witness == Witness::run) assign_run(gathered, notice);
  }
  std::vector<Attempt> attempts;
  attempts.reserve(gathered.size());
  for (Gathering& attempt : gathered) {
    const auto earlier = static_cast<int>(attempts.size());
    JobNotice& known = attempts.emplace_back(conclude(std::move(attempt))).known;
    if (const int requeues = known.restarts.value_or(earlier); requeues > 0)
      known.fate.requeues = requeues;
  }
  return attempts;
}

}  // namespace jobwarden
