#include "base/core/text.hpp"
#include "cluster/scheduler/logs.hpp"
#include "front/cli/cluster_settings.hpp"
#include "front/cli/commands.hpp"
#include "front/cli/job_choice.hpp"
#include "front/cli/output.hpp"
#include "storage/cluster_store/health_query.hpp"
#include "storage/cluster_store/requests.hpp"
#include "storage/shipping/shipper.hpp"

namespace jobwarden {

int job_backfill_command(const Settings& settings, const Operands& paths) {
  const DatabaseAddress address = cluster_store_from(settings);
  std::vector<JobNotice> notices;
  for (const auto& path : paths) {
    Input input(path);
    SchedulerLog log = looks_like_pbs_log(input.peek())
                           ? read_pbs_log(input)
                           : read_sacct(input, settings.text("sacct-format"), settings.zone());
    for (const auto& warning : log.warnings) log_line("warning: " + warning);
    std::ranges::move(log.notices, std::back_inserter(notices));
  }
  for (JobNotice& notice : notices) notice.cluster = cluster_from(settings, notice.cluster);
  const auto store = connect_to_cluster_store(address);
  SqlTransaction transaction(*store, Access::write);
  const std::size_t added = insert_notices(*store, notices);
  note_backfill(*store);
  transaction.commit();
  log_line(fmt::format("read {}, of which {} new", counted(notices.size(), "job record"), added));
  return 0;
}

int job_unconfirmed_command(const Settings& settings, const Operands& /*none*/) {
  const auto store = connect_to_cluster_store(cluster_store_from(settings));
  std::string lines;
  for (const auto& id : unconfirmed_jobs(*store, settings.text("cluster"))) lines += id + "\n";
  or_throw(write_output("-", lines));
  return 0;
}

int job_recompute_command(const Settings& settings, const Operands& jobs) {
  const auto store = connect_to_cluster_store(cluster_store_from(settings));
  const JobFilter filter = job_filter_from(settings);
  if (jobs.empty() && !chooses_jobs(filter))
    throw Failure("job recompute needs jobs' ids or a filter; --start 1970-01-01 takes all");
  SqlTransaction transaction(*store, Access::write);
  const auto [queued, expired] = request_recompute(*store, jobs, filter);
  transaction.commit();
  log_line(fmt::format("queued {} for the workers", counted(queued, "job")));
  if (expired > 0)
    log_line(fmt::format("left {}, whose samples have expired", counted(expired, "job")));
  return 0;
}

}  // namespace jobwarden
