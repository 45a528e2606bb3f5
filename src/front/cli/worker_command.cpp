#include <unistd.h>

#include <csignal>

#include "base/core/text.hpp"
#include "base/os/background.hpp"
#include "cluster/worker/worker.hpp"
#include "front/cli/cluster_settings.hpp"
#include "front/cli/commands.hpp"
#include "front/cli/mail_settings.hpp"
#include "front/cli/measuring_settings.hpp"
#include "front/cli/output.hpp"
#include "front/cli/prometheus_settings.hpp"

namespace jobwarden {
namespace {

std::set<std::string> published_metrics(const Settings& settings) {
  const auto& metrics = settings.catalogue().metrics();
  const auto chosen = settings.parsed(
      "publish-metrics", [&](std::string_view list) -> Result<std::set<std::string>> {
        std::vector<std::string_view> known;
        std::ranges::transform(metrics, std::back_inserter(known),
                               [](const Metric& metric) { return std::string_view(metric.name); });
        std::set<std::string> names;
        for (const auto item : split(list, ',')) {
          const auto nearest = known.at(nearest_name(trim(item), known));
          if (nearest != trim(item))
            return because("{} is not a metric; the nearest is {}", excerpt(item), nearest);
          names.emplace(nearest);
        }
        return names;
      });
  if (chosen) return *chosen;
  std::set<std::string> names;
  for (const Metric& metric : metrics) {
    if (metric.core || metric.scope == Scope::gpu || metric.scope == Scope::job)
      names.insert(metric.name);
  }
  return names;
}

Result<std::set<FileFormat>> parse_file_formats(std::string_view list) {
  std::set<FileFormat> formats{FileFormat::record};
  for (const auto item : split(list, ',')) {
    const auto format = file_format_name.parse(lower_case(trim(item)));
    if (!format) return because("expected some of json, txt and html, found {}", excerpt(item));
    formats.insert(*format);
  }
  return formats;
}

}  // namespace

int worker_command(const Settings& settings, const Operands& /*none*/) {
  const Publishing publishing{
      .metrics = published_metrics(settings),
      .accounting = accounting_from(settings),
      .folder = settings.text("publish-dir"),
      .admin_comment = settings.is_on("admin-comment"),
      .formats =
          settings.parsed("publish-formats", parse_file_formats).value_or(Publishing().formats),
      .catalogue = &settings.catalogue(),
      .zone = settings.zone()};
  const auto job_days = settings.positive("keep-jobs-days");
  const WorkerOptions options{
      .store = cluster_store_from(settings),
      .spool = HostSpool(settings.text("spool-dir")),
      .aggregate = aggregate_options_from(settings),
      .findings = finding_options_from(settings),
      .publishing = publishing,
      .settle = settle_time_from(settings),
      .refresh_interval =
          capped_seconds(settings.non_negative("refresh-running-minutes").value_or(10) * 60),
      .longest_job = capped_seconds(settings.positive("max-job-hours").value_or(336) * 3600),
      .keep_samples = capped_seconds(settings.non_negative("keep-raw-days").value_or(30) * 86'400),
      .keep_jobs = job_days ? std::optional(capped_seconds(*job_days * 86'400)) : std::nullopt,
      .prometheus = prometheus_source_from(settings),
      .log = log_line};
  if (settings.is_on("once")) return drain_queue(options) == 0 ? 0 : 1;
  // The store rolls back what was under way, so there is nothing to finish.
  for (const int signal : {SIGTERM, SIGINT}) (void)std::signal(signal, [](int) { ::_exit(0); });
  start_detached([mail = job_mail_options_from(settings),
                  reports = MailedReports{options.store, publishing.metrics, settings.zone()}] {
    send_job_mails(mail, reports);
  });
  run_worker(options);
}

}  // namespace jobwarden
