#include "front/cli/options.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "base/core/text.hpp"

namespace jobwarden {
namespace {

constexpr std::string_view kHeat = "When to pause";
constexpr std::string_view kJob = "How to pause the job";
constexpr std::string_view kMeasure = "Measuring";
constexpr std::string_view kIdentity = "Which job";
constexpr std::string_view kFiles = "Files";
constexpr std::string_view kCluster = "On a cluster";

// clang-format off
constexpr auto kOptions = std::to_array<Option>({
  {"pause-threshold-c", "C", "run", kHeat, "Pause at this temperature [90, or the card's limit - 2]"},
  {"resume-threshold-c", "C", "run", kHeat, "Resume below this [80, at least 10 below pause]"},
  {"critical-threshold-c", "C", "run", kHeat, "Checkpoint and exit 2 at this [none]"},
  {"memory-pause-threshold-c", "C", "run", kHeat, "Pause at this memory temperature [the card's limit]"},
  {"poll-interval-seconds", "S", "run", kHeat, "Time between temperature readings [1]"},
  {"telemetry-timeout-seconds", "S", "run", kHeat, "Exit 3 after this long with no reading [30]"},
  {"device", "NAME", "run", kHeat, "auto, cuda, cuda:N or cpu [auto]"},
  {"gpus", "LIST", "run", kHeat, "NVML indices or UUIDs to watch [the job's]"},
  {"no-guard", "", "run", kHeat, "Only measure"},
  {"simulate-temperature", "LIST", "run", kHeat, "Rehearse with second:C steps, as 0:60,3:92,6:70"},

  {"on-hot", "MODE", "run", kJob, "restart from a checkpoint, freeze, or auto [auto]"},
  {"checkpoint-dir", "DIR", "run", kJob, "Where the job saves and acknowledges [checkpoints]"},
  {"checkpoint-grace-seconds", "S", "run", kJob, "Time that the job has to save [30]"},
  {"checkpoint-signal", "SIG", "run", kJob, "Signal that asks it to [USR1]"},
  {"resume-args", "ARGS", "run", kJob, "Added on a relaunch [--resume-from-checkpoint auto]"},
  {"resume", "", "run", kJob, "Add them to the first launch too [if requeued]"},
  {"switch-on-thermal", "", "run", kJob, "At the critical temperature, go on on the CPU"},
  {"cpu-args", "ARGS", "run", kJob, "Added for that [--device cpu]"},
  {"max-restarts", "N", "run", kJob, "Exit 2 rather than restart more often [no limit]"},
  {"max-cooling-seconds", "S", "run", kJob, "Exit 2 if a pause takes longer [no limit]"},

  {"sample-interval-seconds", "S", "run agent", kMeasure, "Time between samples [1; agent: 60]"},
  {"bucket-seconds", "S", "run aggregate import worker", kMeasure, "Width of a time bucket [each sample]"},
  {"base-power-w", "W", "run aggregate import worker", kMeasure, "Assumed power of a node beside its sockets [220]"},
  {"peak-gflops", "GFLOPS", "run aggregate import report worker", kMeasure, "A node's peak GFlop/s, for the roofline"},
  {"peak-memory-gb-s", "GB", "run aggregate import report worker", kMeasure, "A node's peak memory bandwidth in GB/s"},
  {"sysroot", "DIR", "run doctor agent", kMeasure, "Where the node's proc/ and sys/ are [/]"},
  {"self-test", "", "doctor", kMeasure, "Also compare the counters with work of known size"},

  {"job-id", "ID", "run aggregate import job-start job-end", kIdentity, "The job's id [the scheduler's or the input's, if there is one]"},
  {"cluster", "NAME", "run aggregate import report jobs usage compare agent job-backfill job-unconfirmed job-recompute job-start job-end", kIdentity, "The job's cluster"},
  {"user", "NAME", "aggregate import jobs usage job-start job-end", kIdentity, "The job's owner"},
  {"project", "NAME", "run aggregate import jobs usage job-start job-end", kIdentity, "The job's project"},
  {"state", "STATE", "jobs usage job-end", kIdentity, "Such as completed, failed or thermal_abort"},
  {"start", "TIME", "aggregate import report jobs usage compare", kIdentity, "From this time: epoch seconds or ISO 8601"},
  {"end", "TIME", "aggregate import report jobs usage compare", kIdentity, "Up to this time"},
  {"timezone", "ZONE", "aggregate import report jobs usage compare job-backfill job-start job-end", kIdentity, "Of times that name none: UTC, +01:00, Europe/Oslo [local]"},
  {"nodes", "LIST", "aggregate import job-start job-end", kIdentity, "The job's nodes, as a Slurm host list: n[01-16]"},
  {"replace", "", "import", kIdentity, "Overwrite the stored figures of the metrics that the files hold"},
  {"regions", "LIST", "aggregate import", kIdentity, "The regions in LIKWID's output that make up the job [all]"},
  {"finding", "RULE", "jobs usage", kIdentity, "With this finding, such as idle_gpu; or any, or none"},
  {"where", "LIST", "jobs usage", kIdentity, "Tests of metrics or fields: 'ipc<0.5,nodes>=4'"},
  {"sort", "KEY", "jobs", kIdentity, "By a metric or a field, the largest first [start]"},
  {"reverse", "", "jobs", kIdentity, "In the opposite order"},
  {"limit", "N", "jobs", kIdentity, "Only the first N jobs [as text: 100]"},
  {"by", "KEY", "usage", kIdentity, "A row for each user, project or month [user]"},

  {"json", "PATH", "run aggregate import report jobs usage compare doctor", kFiles, "Write JSON; - is standard output"},
  {"html", "PATH", "aggregate import report", kFiles, "Write a page with charts; - is standard output"},
  {"csv", "PATH", "jobs usage compare", kFiles, "Write CSV; - is standard output"},
  {"store", "PATH", "run aggregate import report jobs usage compare doctor agent worker db-migrate job-backfill job-unconfirmed job-recompute job-start job-end", kFiles, "SQLite file or postgresql:// URL [~/.local/state/jobwarden/jobs.db]"},
  {"max-memory-mb", "MB", "aggregate import", kFiles, "Keep within this by putting sample CSVs through $TMPDIR [256]"},
  {"max-raw-mb", "MB", "run", kFiles, "Cap on this run's raw readings [64]"},
  {"keep-raw-days", "DAYS", "run worker", kFiles, "Delete raw readings older than this [30]"},
  {"keep-raw-mb", "MB", "run", kFiles, "And the oldest beyond this total [256]"},
  {"store-command", "", "run", kFiles, "Store the command line, which can hold secrets"},
  {"config", "PATH", "run aggregate import report jobs usage compare doctor agent worker db-migrate job-backfill job-unconfirmed job-recompute job-start job-end", kFiles, "Read this file instead of the usual two"},

  {"spool-dir", "DIR", "run agent worker job-start job-end", kCluster, "This host's spool [/var/spool/jobwarden]"},
  {"release-counters", "", "run", kCluster, "Leave the CPU counters to the job's own profiler"},
  {"node", "NAME", "agent job-start job-end", kCluster, "This node's name [the short host name]"},
  {"flush-interval-seconds", "S", "agent", kCluster, "Time between shipments to the store [60]"},
  {"max-spool-mb", "MB", "agent", kCluster, "Beyond this the oldest samples are dropped [256]"},
  {"keep-counters", "", "agent", kCluster, "Refuse to release the CPU counters to a job"},
  {"gpu-order", "ORDER", "agent", kCluster, "Slurm's order of the GPUs, if the two differ: pci or minor"},
  {"time", "TIME", "job-start job-end", kCluster, "When it happened [now]"},
  {"exit-code", "N", "job-end", kCluster, "The job's [the scheduler's]"},
  {"job-name", "NAME", "job-start job-end", kCluster, "The job's name [the scheduler's]"},
  {"job-gpus", "N", "job-start job-end", kCluster, "How many GPUs the job has on all its nodes"},
  {"node-cpus", "N", "job-start job-end", kCluster, "How many of --node's CPUs the job has"},
  {"node-gpus", "LIST", "job-start job-end", kCluster, "Which of --node's GPUs it has, or none"},
  {"sacct-format", "LIST", "job-backfill", kCluster, "The columns of sacct output without a header"},
  {"accounting", "PATH", "worker db-migrate", kCluster, "SQLite file or URL for job_accounting [the store]"},
  {"publish-dir", "DIR", "worker", kCluster, "Gets USER/JOB-START.json"},
  {"publish-metrics", "LIST", "worker", kCluster, "For accounting and that JSON [core and GPU metrics]"},
  {"admin-comment", "", "worker", kCluster, "Also put a summary in Slurm's AdminComment"},
  {"settle-seconds", "S", "worker", kCluster, "How long to wait for a job's last samples [180]"},
  {"max-job-hours", "H", "worker", kCluster, "A job with no end after this has lost it [336]"},
  {"once", "", "worker", kCluster, "Drain the queue and exit"},
});
// clang-format on

}  // namespace

std::span<const Option> all_options() { return kOptions; }

const Option& nearest_option(std::string_view name) {
  std::vector<std::string_view> names;
  std::ranges::transform(kOptions, std::back_inserter(names), &Option::name);
  return kOptions.at(nearest_name(name, names));
}

}  // namespace jobwarden
