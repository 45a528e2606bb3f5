#include <sys/mman.h>

#include <random>

#include "cli/commands.hpp"
#include "cli/guard_settings.hpp"
#include "cli/output.hpp"
#include "cli/recorded_jobs.hpp"
#include "cli/run_results.hpp"
#include "sources/proc.hpp"
#include "store/run_journal.hpp"
#include "store/spool_format.hpp"

namespace jobwarden {
namespace {

std::optional<std::string> scheduler_job_id() {
  const auto array = variable("SLURM_ARRAY_JOB_ID");
  const auto task = variable("SLURM_ARRAY_TASK_ID");
  if (array && task) return fmt::format("{}_{}", *array, *task);
  if (auto id = variable("SLURM_JOB_ID")) return id;
  return variable("PBS_JOBID");
}

Job identify_job(const Settings& settings) {
  const auto given = [&](const char* option, const std::optional<std::string>& otherwise) {
    return settings.has(option) ? settings.text(option) : otherwise;
  };
  const std::string generated =
      fmt::format("{}-{:06x}", format_local(wall_now(), "%Y%m%d"), std::random_device()() >> 8U);
  return {.id = given("job-id", scheduler_job_id()).value_or(generated),
          .cluster = given("cluster", variable("SLURM_CLUSTER_NAME")).value_or("local"),
          .user = user_name(),
          .project = given("project", variable("SLURM_JOB_ACCOUNT")),
          .nodes = {short_host_name()}};
}

std::uint64_t bytes_in(double megabytes) { return static_cast<std::uint64_t>(megabytes * 1e6); }

RunDestinations destinations_from(const Settings& settings) {
  const double days = settings.non_negative("keep-raw-days").value_or(30);
  return {StoreLocation::resolve(settings.text("store")),
          settings.text("json"),
          {from_seconds(std::min(days * 86'400, kLongestSeconds)),
           bytes_in(settings.non_negative("keep-raw-mb").value_or(256))}};
}

}  // namespace

int run_command(const Settings& settings, const Operands& command) {
  // Every option is checked here, before the launch: a typo must not cost the report of a night.
  Job job = identify_job(settings);
  const AggregateOptions aggregate_options = aggregate_options_from(settings);
  const FindingOptions finding_options = finding_options_from(settings);
  const RunDestinations destinations = destinations_from(settings);
  probe::StartSampling sampling{
      .step = settings.seconds("sample-interval-seconds").value_or(std::chrono::seconds(1)),
      .spool_cap = bytes_in(settings.positive("max-raw-mb").value_or(64))};
  const Descriptor overflow(::memfd_create("jobwarden-spool", MFD_CLOEXEC));
  Console console;
  RunJournal journal;
  const Supervision supervision{
      .command = command,
      .environment = current_environment(),
      .guard = guard_options_from(settings),
      .sysroot = settings.text("sysroot").value_or("/"),
      .use_terminal = may_use_terminal(),
      .start_sampling =
          [&](const ClockAnchor& start) {
            job.span = {start.wall, start.wall};
            if (destinations.store) {
              sampling.spool_path = destinations.store->spool(job);
              journal.open(sampling.spool_path,
                           {aggregate_options.bucket, aggregate_options.base_power_w,
                            finding_options.peaks});
            }
            sampling.spool_header = encode(RunHeader{job, read_boot_id(), start.monotonic});
            return sampling;
          },
      .spool_overflow = overflow.get(),
      .site_counters = settings.catalogue().site_counters(),
      .say =
          [&](const policy::Say& remark) {
            console.print(notice((remark.warning ? "warning: " : "") + remark.text));
          },
      .progress = [&](const GuardHistory& guard) { journal.record(guard); }};
  if (!destinations.store) {
    console.print(notice("warning: the job will not be stored: " + destinations.store.error()));
  }

  SignalInbox signals;
  signals.catch_signals(supervised_signals(supervision.guard));
  const SupervisedRun run = supervise(supervision, signals);
  job.span = run.span;
  job.state = run.outcome.state;
  job.exit_code = run.outcome.exit_code;
  try {
    JobReport report =
        report_on_run(job, run, sampling.spool_path, overflow.get(), aggregate_options);
    complete_report(report, finding_options);
    deliver(report, destinations, console);
  } catch (const std::exception& error) {
    console.print(notice(fmt::format("no report: {}", error.what())));
  }
  return run.outcome.exit_code;
}

}  // namespace jobwarden
