#include <sys/mman.h>

#include "app/run/run_record.hpp"
#include "app/run/step_folder.hpp"
#include "cluster/agent/agent_link.hpp"
#include "front/cli/commands.hpp"
#include "front/cli/guard_settings.hpp"
#include "front/cli/output.hpp"
#include "front/cli/recorded_jobs.hpp"
#include "front/cli/run_identity.hpp"
#include "front/cli/run_in_step.hpp"
#include "front/cli/run_results.hpp"
#include "model/spool/run_journal.hpp"
#include "model/spool/spool_format.hpp"
#include "node/sources/proc.hpp"

namespace jobwarden {
namespace {

std::uint64_t bytes_in(double megabytes) { return static_cast<std::uint64_t>(megabytes * 1e6); }

RunDestinations destinations_from(const Settings& settings) {
  const double days = settings.non_negative("keep-raw-days").value_or(30);
  return {StoreLocation::resolve(settings.text("store")),
          settings.text("json"),
          {capped_seconds(days * 86'400),
           bytes_in(settings.non_negative("keep-raw-mb").value_or(256))}};
}

void warn_of_other_nodes(SupervisedRun& run) {
  const int nodes = allocated_nodes();
  if (nodes < 2) return;
  run.warnings.push_back(fmt::format(
      "this measured one node of the job's {}; `srun jobwarden run -- CMD` measures all", nodes));
}

}  // namespace

int run_command(const Settings& settings, const Operands& command) {
  // Every option is checked here, before the launch: a typo must not cost the report of a night.
  const JobNotice scheduled = notice_from_environment();
  Job job = identify_job(settings, scheduled, command);
  const AggregateOptions aggregate_options = aggregate_options_from(settings);
  const FindingOptions finding_options = finding_options_from(settings);
  RunDestinations destinations = destinations_from(settings);
  if (destinations.store && destinations.store->database().is_postgres()) check_labels_fit(job);
  probe::StartSampling sampling{
      .step = settings.seconds("sample-interval-seconds").value_or(std::chrono::seconds(1)),
      .spool_cap = bytes_in(settings.positive("max-raw-mb").value_or(64))};
  const Descriptor overflow(::memfd_create("jobwarden-spool", MFD_CLOEXEC));
  Console console;
  RunJournal journal;
  AgentLink agent(settings.text("spool-dir"), scheduled.scheduler_id);
  destinations.cluster_stores_it =
      agent.has_agent() && destinations.store && destinations.store->database().is_postgres();
  if (const auto number = variable("SLURM_STEP_ID"); number && !settings.has("job-id"))
    destinations.step_id = fmt::format("{}.{}", job.id, *number);
  std::optional<StepMember> step;
  Supervision supervision{
      .command = command,
      .environment = current_environment(),
      .guard = guard_options_from(settings),
      .sysroot = settings.text("sysroot").value_or("/"),
      .use_terminal = may_use_terminal(),
      .start_sampling =
          [&](const ClockAnchor& start) {
            job.span = {start.wall, start.wall};
            if (destinations.store) {
              sampling.spool_path = step ? step->spool() : destinations.store->spool(job);
              journal.open(sampling.spool_path,
                           {aggregate_options.bucket, aggregate_options.base_power_w,
                            aggregate_options.base_power_is_stated, finding_options.peaks,
                            destinations.cluster_stores_it, destinations.step_id,
                            destinations.store->server()});
            }
            sampling.spool_header = encode(RunHeader{job, read_boot_id(), start.monotonic});
            return sampling;
          },
      .spool_overflow = overflow.get(),
      .site_counters = settings.catalogue().site_counters(),
      .release_counters = settings.boolean("release-counters").value_or(false),
      .say =
          [&](const policy::Say& remark) {
            console.print(notice((remark.warning ? "warning: " : "") + remark.text));
          },
      .progress =
          [&](const GuardHistory& guard) {
            journal.record(guard);
            agent.tell(job, guard);
          }};
  if (!destinations.store) {
    console.print(notice("warning: the job will not be stored: " + destinations.store.error()));
  }
  if (supervision.release_counters) {
    if (const auto lent = agent.borrow_counters(); !lent)
      console.print(notice("warning: the CPU counters are still in use: " + lent.error()));
  }
  step = StepMember::join(destinations, console);
  if (step) {
    step->take_part(supervision);
    job.run = run_named_after(step->spool().parent_path());
  }

  SignalInbox signals;
  signals.catch_signals(supervised_signals(supervision.guard));
  SupervisedRun run = supervise(supervision, signals);
  job.span = run.span;
  job.state = run.outcome.state;
  job.exit_code = run.outcome.exit_code;
  agent.tell(job, run.guard);
  if (!step) {
    warn_of_other_nodes(run);
    journal.record(RunEnding{job.span.end, job.state, job.exit_code}, run.warnings);
  }
  try {
    std::optional<JobReport> report =
        step ? step->finish(run, overflow.get(), aggregate_options)
             : report_on_run(job, run, sampling.spool_path, overflow.get(), aggregate_options);
    if (!report) return run.outcome.exit_code;
    complete_report(*report, finding_options);
    if (!deliver(*report, destinations, console)) {
      journal.keep(*report);
    } else if (step) {
      step->forget_killed_tasks();
    }
  } catch (const std::exception& error) {
    console.print(notice(fmt::format("no report: {}", error.what())));
    journal.keep();
  }
  return run.outcome.exit_code;
}

}  // namespace jobwarden
