#include "cluster/scheduler/sightings.hpp"

#include <algorithm>
#include <map>
#include <ranges>

namespace jobwarden {
namespace {

struct HookCalls {
  std::multimap<Time, JobNotice> starts;
  std::multimap<Time, JobNotice> ends;
};

void close_with(JobNotice& sighting, JobNotice end) {
  // A requeue has raised the count by the time the epilog runs. The exit code is then a leftover.
  if (sighting.restarts && end.restarts > sighting.restarts) {
    end.state = JobState::interrupted;
    end.exit_code.reset();
  }
  fill_in(sighting, end);
  sighting.end = end.end;
}

void pair_up(HookCalls calls, std::vector<JobNotice>& sightings) {
  for (auto start = calls.starts.begin(); start != calls.starts.end();) {
    auto& [time, sighting] = *start++;
    const auto end = calls.ends.lower_bound(time);
    const auto ends_before = [&](auto next) {
      return end != calls.ends.end() && (next == calls.starts.end() || end->first <= next->first);
    };
    // A hook that was called again.
    while (start != calls.starts.end() && (!ends_before(start) || start->first == time) &&
           start->first - time < kHookDelay && start->second.restarts == sighting.restarts) {
      fill_in(sighting, start++->second);
    }
    if (ends_before(start)) close_with(sighting, calls.ends.extract(end).mapped());
    sightings.push_back(sighting);
  }
  for (const auto& [time, end] : calls.ends) sightings.push_back(end);
}

/// A log's record that ends with the job still running is its life up to a change of size. Later
/// records may repeat that start, but their nodes hold only from the change on.
void split_at_resizes(std::vector<JobNotice>& sightings) {
  std::multimap<Time, Time> resizes;  // From the start.
  for (JobNotice& sighting : sightings) {
    if (sighting.state != JobState::running || !sighting.start || !sighting.end) continue;
    resizes.emplace(*sighting.start, *sighting.end);
    sighting.state = JobState::unknown;
  }
  for (JobNotice& sighting : sightings) {
    if (sighting.witness != Witness::scheduler_log || !sighting.start) continue;
    for (auto [resize, last] = resizes.equal_range(*sighting.start); resize != last; ++resize) {
      if (resize->second < sighting.end.value_or(Time::max()))
        sighting.start = std::max(sighting.start.value_or(Time()), resize->second);
    }
  }
}

}  // namespace

void fill_in(JobNotice& known, const JobNotice& other) {
  for (const auto field : {&JobNotice::user, &JobNotice::project, &JobNotice::name}) {
    if (!(known.*field)) known.*field = other.*field;
  }
  known.request.fill_in(other.request);
  if (known.id.empty()) known.id = other.id;
  if (known.nodes.empty()) known.nodes = other.nodes;
  if (known.cpus_per_node.empty() && known.nodes == other.nodes)
    known.cpus_per_node = other.cpus_per_node;
  if (!known.gpu_count && known.nodes == other.nodes) known.gpu_count = other.gpu_count;
  if (known.sluid.empty()) known.sluid = other.sluid;
  if (known.state == JobState::unknown && other.end) {
    known.state = other.state;
    known.exit_code = other.exit_code;
    known.fate.cause = other.fate.cause;
  }
}

std::vector<JobNotice> find_sightings(const std::vector<JobNotice>& notices) {
  std::vector<JobNotice> sightings;
  std::map<std::pair<Witness, std::string>, HookCalls> hooks;
  // Newest first, so that a log's correction beats what it said before.
  for (const JobNotice& notice : std::views::reverse(notices)) {
    const Witness witness = notice.witness;
    if (witness == Witness::scheduler_log || witness == Witness::guess) {
      sightings.push_back(notice);
    } else if (witness != Witness::run) {
      HookCalls& calls = hooks[{witness, notice.node}];
      (notice.end ? calls.ends : calls.starts)
          .emplace(notice.end.value_or(notice.start.value_or(Time())), notice);
    }
  }
  split_at_resizes(sightings);
  for (auto& [source, calls] : hooks) pair_up(std::move(calls), sightings);
  // Ends without a start come last: they need an attempt to join.
  std::ranges::stable_sort(sightings, std::greater{}, [](const JobNotice& sighting) {
    const bool only_joins = !sighting.start || sighting.witness == Witness::guess;
    return std::tuple(!only_joins, sighting.witness, sighting.end.has_value());
  });
  return sightings;
}

}  // namespace jobwarden
