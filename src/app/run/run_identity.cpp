#include "app/run/run_identity.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <random>

#include "base/calendar/time_zone.hpp"
#include "base/core/text.hpp"
#include "base/os/clock.hpp"
#include "base/os/environment.hpp"
#include "cluster/scheduler/environment.hpp"

namespace jobwarden {
namespace {

std::string command_line(std::vector<std::string> command) {
  std::ranges::transform(command, command.begin(), quoted_for_shell);
  return join(command, " ");
}

std::uint64_t random_bits() {
  std::random_device source;
  return std::uniform_int_distribution<std::uint64_t>()(source);
}

Request request_of_run(const JobNotice& scheduled) {
  Request asked = scheduled.request;
  if (!scheduled.scheduler_id.empty() && !asked.nodes) asked.nodes = allocated_nodes();
  return asked;
}

std::string id_of_run(const JobNotice& scheduled) {
  if (!scheduled.id.empty()) return scheduled.id;
  if (!scheduled.scheduler_id.empty()) return scheduled.scheduler_id;
  return fmt::format("{}-{:06x}", TimeZone::local().format(wall_now(), "%Y%m%d"),
                     std::random_device()() >> 8U);
}

}  // namespace

void check_labels_fit(const Job& job) {
  constexpr std::size_t kLongest = 1000;
  for (const std::string& label : {job.id, job.cluster, job.project.value_or("")}) {
    if (label.size() > kLongest) {
      throw Failure("{} is too long for PostgreSQL: an id, cluster or project may have {} bytes",
                    excerpt(label), kLongest);
    }
  }
}

Job identify_job(const RunLabels& labels, const JobNotice& scheduled,
                 const std::vector<std::string>& command) {
  return {.id = labels.id.value_or(id_of_run(scheduled)),
          .cluster = labels.cluster.value_or(scheduled.cluster.empty() ? Job().cluster
                                                                       : scheduled.cluster),
          .user = user_name(),
          .project = labels.project ? labels.project : scheduled.project,
          .nodes = {this_node()},
          .name = labels.name ? labels.name : scheduled.name,
          .command = labels.store_command ? std::optional(command_line(command)) : std::nullopt,
          .run = run_name(random_bits()),
          .fate = {.requeues = parse_number<int>(variable("SLURM_RESTART_COUNT").value_or(""))},
          .tags = labels.tags,
          .request = request_of_run(scheduled)};
}

}  // namespace jobwarden
