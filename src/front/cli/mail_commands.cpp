#include "app/people/digests.hpp"
#include "base/core/text.hpp"
#include "base/os/clock.hpp"
#include "cluster/scheduler/environment.hpp"
#include "cluster/scheduler/slurm_mail.hpp"
#include "front/cli/cluster_settings.hpp"
#include "front/cli/commands.hpp"
#include "front/cli/job_choice.hpp"
#include "front/cli/mail_settings.hpp"
#include "front/cli/output.hpp"
#include "front/cli/store_access.hpp"

namespace jobwarden {
namespace {

/// With no options it must not write to everybody about every job that they ever ran.
JobFilter digest_filter_from(const Settings& settings) {
  JobFilter filter = job_filter_from(settings);
  filter.limit.reset();
  if (filter.since && settings.text_for_this_call("since-days"))
    throw Failure("give either --since-days or --start");
  if (!filter.since)
    filter.since =
        wall_now() - capped_seconds(settings.positive("since-days").value_or(7) * 86'400);
  if (!filter.finding && filter.conditions.empty())
    filter.conditions.push_back({{JobField::findings}, Relation::greater, 0});
  return filter;
}

}  // namespace

int notify_users_command(const Settings& settings, const Operands& /*none*/) {
  const auto file = settings.text("template");
  const DigestRequest request{.location = or_throw(StoreLocation::resolve(settings.text("store"))),
                              .filter = digest_filter_from(settings),
                              .least_gpu_hours = settings.non_negative("min-gpu-hours").value_or(0),
                              .wording = file ? DigestTemplate::read(*file) : DigestTemplate(),
                              .domain = settings.parsed("mail-domain", mail_address),
                              .mailer = mailer_from(settings),
                              .zone = settings.zone(),
                              .is_dry_run = settings.is_on("dry-run"),
                              .say = log_line};
  // From cron, a mistyped rule would otherwise pass for a quiet week.
  if (const auto& rule = request.filter.finding;
      rule && std::ranges::count(settings.rules().list, *rule, &Rule::name) == 0)
    log_line(excerpt(*rule) + " is not a rule");
  return send_digests(recover_and_open(settings, {}).all(), request) ? 0 : 1;
}

int job_mail_command(const Settings& settings, const Operands& subject_and_address) {
  const std::string& subject = subject_and_address.front();
  const auto to = mail_addresses(subject_and_address.back());
  if (!to) {
    // Not a failure, or the hook would try the address on another program.
    log_line("no mail was sent: " + to.error().message);
    return 0;
  }
  const JobNotice job = notice_from_environment();
  take_job_mail(job_mail_options_from(settings),
                {.arrived = wall_now(),
                 .mail = {*to, subject},
                 .cluster = cluster_from(settings, job.cluster),
                 .scheduler_id = is_end_of_job_mail(subject) ? job.scheduler_id : "",
                 .user = job.user.value_or("")});
  return 0;
}

}  // namespace jobwarden
