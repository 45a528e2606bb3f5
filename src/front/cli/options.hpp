#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace jobwarden {

/// An option is a flag `--some-name`, a variable JOBWARDEN_SOME_NAME and a config key `some_name`.
struct Option {
  std::string_view name;
  std::string_view value;     ///< What the value is, for --help. Empty for a switch.
  std::string_view commands;  ///< Those that take it, between spaces.
  std::string_view group;
  std::string_view help;

  /// Each time adds a line to its value.
  constexpr bool is_repeated() const { return value.find('=') != std::string_view::npos; }
};

inline constexpr std::string_view kHeatHelp = "When to pause";
inline constexpr std::string_view kJobHelp = "How to pause the job";
inline constexpr std::string_view kOutliveHelp = "Time limits, crashes and hangs";
inline constexpr std::string_view kSteerHelp = "While it runs";
inline constexpr std::string_view kMeasureHelp = "Measuring";
inline constexpr std::string_view kIdentityHelp = "Which job";
inline constexpr std::string_view kFilesHelp = "Files";
inline constexpr std::string_view kPortalHelp = "Whom it serves";
inline constexpr std::string_view kMailHelp = "Mail";
inline constexpr std::string_view kClusterHelp = "On a cluster";

// clang-format off
inline constexpr auto kOptions = std::to_array<Option>({
  {"pause-threshold-c", "C", "run attach", kHeatHelp, "Pause at this temperature [90, or the card's limit - 2]"},
  {"resume-threshold-c", "C", "run attach", kHeatHelp, "Resume below this [80, at least 10 below pause]"},
  {"critical-threshold-c", "C", "run", kHeatHelp, "Checkpoint and exit 2 at this [none]"},
  {"memory-pause-threshold-c", "C", "run attach", kHeatHelp, "Pause at this memory temperature [the card's limit]"},
  {"poll-interval-seconds", "S", "run attach", kHeatHelp, "Time between temperature readings [1]"},
  {"telemetry-timeout-seconds", "S", "run attach", kHeatHelp, "Exit 3 after this long with no reading [30]"},
  {"device", "NAME", "run", kHeatHelp, "auto, cuda, cuda:N or cpu [auto]"},
  {"gpus", "LIST", "run attach", kHeatHelp, "NVML indices or UUIDs to watch [the job's]"},
  {"no-guard", "", "run attach", kHeatHelp, "Only measure"},
  {"simulate-temperature", "LIST", "run attach", kHeatHelp, "Rehearse with second:C steps, as 0:60,3:92,6:70"},
  {"cap-power", "", "run", kHeatHelp, "Lower a hot card's power limit rather than pause"},

  {"on-hot", "MODE", "run", kJobHelp, "restart from a checkpoint, freeze, or auto [auto]"},
  {"checkpoint-dir", "DIR", "run", kJobHelp, "Where the job saves and acknowledges [checkpoints]"},
  {"checkpoint-grace-seconds", "S", "run", kJobHelp, "Time that the job has to save [30]"},
  {"checkpoint-signal", "SIG", "run", kJobHelp, "Signal that asks it to [USR1]"},
  {"resume-args", "ARGS", "run", kJobHelp, "Added on a relaunch [--resume-from-checkpoint auto]"},
  {"resume", "", "run", kJobHelp, "Add them to the first launch too [if requeued]"},
  {"switch-on-thermal", "", "run", kJobHelp, "At the critical temperature, go on on the CPU"},
  {"cpu-args", "ARGS", "run", kJobHelp, "Added for that [--device cpu]"},
  {"max-restarts", "N", "run", kJobHelp, "Exit 2 rather than restart more often [no limit]"},
  {"max-cooling-seconds", "S", "run", kJobHelp, "Exit 2 if a pause takes longer [no limit]"},

  {"save-before-seconds", "S", "run", kOutliveHelp, "Save this long before the time limit [twice the grace time]"},
  {"requeue", "", "run", kOutliveHelp, "Then end the job, and have Slurm requeue it"},
  {"time-limit-seconds", "S", "run", kOutliveHelp, "Save, end the job and exit 124 within this time"},
  {"checkpoint-every-seconds", "S", "run", kOutliveHelp, "Have the job save this often, and go on"},
  {"retries", "N", "run", kOutliveHelp, "Launch a failed job again from its checkpoint [0]"},
  {"hang-timeout-seconds", "S", "run", kOutliveHelp, "No step or work for this long is a failure"},

  {"notify", "COMMAND", "run attach", kSteerHelp, "Run this at the end, a retry, a long pause or a finding"},
  {"notify-pause-seconds", "S", "run attach", kSteerHelp, "A pause is long after this [600]"},
  {"for-seconds", "S", "pause", kSteerHelp, "Go on by itself after this long"},
  {"sample-interval-seconds", "S", "run agent attach", kMeasureHelp, "Time between samples [1; agent: 60]"},
  {"bucket-seconds", "S", "run aggregate import worker attach", kMeasureHelp, "Width of a time bucket [each sample]"},
  {"base-power-w", "W", "run aggregate import worker attach agent", kMeasureHelp, "Assumed power of a node beside its sockets [220]"},
  {"peak-gflops", "GFLOPS", "run aggregate import report worker", kMeasureHelp, "A node's peak GFlop/s, for the roofline"},
  {"peak-memory-gb-s", "GB", "run aggregate import report worker", kMeasureHelp, "A node's peak memory bandwidth in GB/s"},
  {"sysroot", "DIR", "run doctor agent attach", kMeasureHelp, "Where the node's proc/ and sys/ are [/]"},
  {"self-test", "", "doctor", kMeasureHelp, "Also compare the counters with work of known size"},

  {"health", "", "doctor", kMeasureHelp, "Check only the GPUs, as a node's health check"},
  {"job-id", "ID", "run aggregate import job-start job-end attach", kIdentityHelp, "The job's id [the scheduler's or the input's, if there is one]"},
  {"cluster", "NAME", "run aggregate import report jobs usage compare agent job-backfill job-unconfirmed job-recompute job-start job-end attach nodes health notify job-mail", kIdentityHelp, "The job's cluster"},
  {"user", "NAME", "aggregate import jobs usage job-start job-end job-recompute db-forget notify", kIdentityHelp, "The job's owner"},
  {"project", "NAME", "run aggregate import jobs usage job-start job-end attach job-recompute access-grant access-revoke access-list notify", kIdentityHelp, "The job's project"},
  {"partition", "NAME", "notify jobs usage job-start job-end job-recompute", kIdentityHelp, "The job's partition or queue"},
  {"name", "NAME", "run attach", kIdentityHelp, "The job's name [the scheduler's]"},
  {"tag", "KEY=VALUE", "run attach jobs usage job-recompute notify", kIdentityHelp, "A label of the job's; may be given several times"},
  {"state", "STATE", "jobs usage job-end job-recompute notify", kIdentityHelp, "Such as completed, failed or thermal_abort"},
  {"start", "TIME", "aggregate import report jobs usage compare job-recompute nodes notify", kIdentityHelp, "From this time: epoch seconds or ISO 8601"},
  {"end", "TIME", "aggregate import report jobs usage compare job-recompute nodes notify", kIdentityHelp, "Up to this time"},
  {"timezone", "ZONE", "aggregate import report jobs usage compare job-backfill job-start job-end job-recompute nodes health serve notify", kIdentityHelp, "Of times that name none: UTC, +01:00, Europe/Oslo [local]"},
  {"nodes", "LIST", "aggregate import jobs usage job-start job-end job-recompute health notify", kIdentityHelp, "The job's nodes, as a Slurm host list: n[01-16]"},
  {"replace", "", "import", kIdentityHelp, "Overwrite the stored figures of the metrics that the files hold"},
  {"column", "HEADING=METRIC[:UNIT]", "aggregate import", kIdentityHelp, "What a CSV's heading means, as 'Power Used=gpu_power:W'; may be given several times"},
  {"regions", "LIST", "aggregate import", kIdentityHelp, "The regions in LIKWID's output that make up the job [all]"},
  {"finding", "RULE", "jobs usage job-recompute notify", kIdentityHelp, "With this finding, such as idle_gpu; or any, or none"},
  {"where", "LIST", "jobs usage job-recompute notify", kIdentityHelp, "Tests of metrics or fields: 'ipc<0.5,nodes>=4'"},
  {"sort", "KEY", "jobs", kIdentityHelp, "By a metric or a field, the largest first [start]"},
  {"reverse", "", "jobs", kIdentityHelp, "In the opposite order"},
  {"limit", "N", "jobs nodes", kIdentityHelp, "Only the first N [as text: 100 jobs, 20 nodes]"},
  {"by", "LIST", "usage", kIdentityHelp, "Some of user, project, month, partition, cluster and node_type [user]"},
  {"pue", "RATIO", "usage serve", kMeasureHelp, "The building's energy over that of its nodes"},
  {"co2-g-per-kwh", "G", "usage serve", kMeasureHelp, "Adds the emissions"},
  {"price-per-kwh", "PRICE", "usage serve", kMeasureHelp, "Adds the cost of the energy"},

  {"all", "", "run aggregate import report attach", kFilesHelp, "Also show the metrics that are constant or zero"},
  {"json", "PATH", "run aggregate import report jobs usage compare doctor attach watch nodes health", kFilesHelp, "Write JSON; - is standard output"},
  {"html", "PATH", "aggregate import report usage", kFilesHelp, "Write a page with charts; - is standard output"},
  {"csv", "PATH", "jobs usage compare nodes", kFilesHelp, "Write CSV; - is standard output"},
  {"store", "PATH", "run aggregate import report jobs usage compare doctor agent worker db-migrate job-backfill job-unconfirmed job-recompute attach watch pause resume save stop nodes health serve access-grant access-revoke access-list db-forget notify", kFilesHelp, "SQLite file or postgresql:// URL [~/.local/state/jobwarden/jobs.db]"},
  {"max-memory-mb", "MB", "aggregate import", kFilesHelp, "Keep within this by putting readings through $TMPDIR [256]"},
  {"max-raw-mb", "MB", "run attach", kFilesHelp, "Cap on this run's raw readings [64]"},
  {"keep-raw-days", "DAYS", "run worker", kFilesHelp, "Delete raw readings older than this [30]"},
  {"keep-raw-mb", "MB", "run", kFilesHelp, "And the oldest beyond this total [256]"},
  {"store-command", "", "run attach", kFilesHelp, "Store the command line, which can hold secrets"},
  {"config", "PATH", "run aggregate import report jobs usage compare doctor agent worker db-migrate job-backfill job-unconfirmed job-recompute job-start job-end attach watch pause resume save stop nodes health serve access-grant access-revoke access-list db-forget notify job-mail", kFilesHelp, "Read this file instead of the usual two"},

  {"spool-dir", "DIR", "run agent worker job-start job-end job-mail", kClusterHelp, "This host's spool [/var/spool/jobwarden]"},
  {"release-counters", "", "run", kClusterHelp, "Leave the CPU counters to the job's own profiler"},
  {"node", "NAME", "agent job-start job-end", kClusterHelp, "This node's name [the short host name]"},
  {"flush-interval-seconds", "S", "agent", kClusterHelp, "Time between shipments to the store [60]"},
  {"max-spool-mb", "MB", "agent", kClusterHelp, "Beyond this the oldest samples are dropped [256]"},
  {"keep-counters", "", "agent", kClusterHelp, "Refuse to release the CPU counters to a job"},
  {"allow-power-cap", "", "agent", kClusterHelp, "Let a job's --cap-power lower its own GPUs' limits"},
  {"gpu-order", "ORDER", "agent", kClusterHelp, "Slurm's order of the GPUs, if the two differ: pci or minor"},
  {"textfile-dir", "DIR", "agent", kClusterHelp, "Also write the metrics there, for node_exporter"},
  {"prometheus", "URL", "aggregate worker", kClusterHelp, "Take the samples from this Prometheus"},
  {"prometheus-labels", "LIST", "aggregate worker", kClusterHelp, "Only its series that match, as cluster=\"a\""},
  {"prometheus-headers", "PATH", "aggregate worker", kClusterHelp, "A file of HTTP headers for it, as for a token"},
  {"prometheus-ca", "PATH", "aggregate worker", kClusterHelp, "The certificates to trust for it [the system's]"},
  {"time", "TIME", "job-start job-end", kClusterHelp, "When it happened [now]"},
  {"exit-code", "N", "job-end", kClusterHelp, "The job's [the scheduler's]"},
  {"job-name", "NAME", "job-start job-end", kClusterHelp, "The job's name [the scheduler's]"},
  {"job-gpus", "N", "job-start job-end", kClusterHelp, "How many GPUs the job has on all its nodes"},
  {"job-memory-gb", "GB", "job-start job-end", kClusterHelp, "The memory that it asked for on all its nodes"},
  {"job-time-seconds", "S", "job-start job-end", kClusterHelp, "The time that it asked for"},
  {"submit-time", "TIME", "job-start job-end", kClusterHelp, "When it was submitted"},
  {"node-cpus", "N", "job-start job-end", kClusterHelp, "How many of --node's CPUs the job has"},
  {"node-gpus", "LIST", "job-start job-end", kClusterHelp, "Which of --node's GPUs it has, or none"},
  {"sacct-format", "LIST", "job-backfill", kClusterHelp, "The columns of sacct output without a header"},
  {"accounting", "PATH", "worker db-migrate access-grant access-revoke db-forget", kClusterHelp, "SQLite file or URL for job_accounting [the store]"},
  {"publish-dir", "DIR", "worker report jobs compare usage db-forget", kClusterHelp, "Has each user's reports, as USER/JOB-START.json"},
  {"publish-formats", "LIST", "worker", kClusterHelp, "Of those files: json, txt, html [json]"},
  {"refresh-running-minutes", "M", "worker", kClusterHelp, "How often to bring running jobs up to date; 0 is never [10]"},
  {"silent-seconds", "S", "health serve", kClusterHelp, "An agent is silent, or a task late, after this [600]"},
  {"publish-metrics", "LIST", "worker", kClusterHelp, "For accounting and those files [core, GPU and job metrics]"},
  {"admin-comment", "", "worker", kClusterHelp, "Also put a summary in Slurm's AdminComment"},
  {"settle-seconds", "S", "worker health serve", kClusterHelp, "How long to wait for a job's last samples [180]"},
  {"max-job-hours", "H", "worker", kClusterHelp, "A job with no end after this has lost it [336]"},
  {"keep-jobs-days", "DAYS", "worker", kClusterHelp, "Delete jobs that ended longer ago, everywhere [never]"},
  {"anonymize", "", "db-forget", kIdentityHelp, "Keep the jobs' figures, with no name"},
  {"yes", "", "db-forget", kIdentityHelp, "Do not ask first"},
  {"since-days", "DAYS", "notify", kIdentityHelp, "Jobs that ended within this time [7]"},
  {"min-gpu-hours", "H", "notify", kIdentityHelp, "Only users whose listed jobs add up to this"},
  {"template", "PATH", "notify", kMailHelp, "The digest's subject and text"},
  {"dry-run", "", "notify", kMailHelp, "Print the mails, and send none"},
  {"mail-domain", "DOMAIN", "notify", kMailHelp, "Send to USER@DOMAIN [to USER]"},
  {"mail-from", "ADDRESS", "notify worker job-mail", kMailHelp, "The sender [sendmail's choice]"},
  {"sendmail", "PATH", "notify worker job-mail", kMailHelp, "The program that takes mail [sendmail]"},
  {"mail-wait-seconds", "S", "worker job-mail", kMailHelp, "Slurm's mail goes without a report after this [settle + 600]"},
  {"port", "N", "serve", kPortalHelp, "On 127.0.0.1; 0 is any that is free [8790, or another]"},
  {"socket", "PATH", "serve", kPortalHelp, "Serve many people, behind a sign-in proxy on this socket"},
  {"user-header", "NAME", "serve", kPortalHelp, "In which that proxy names the user"},
  {"auditors", "LIST", "serve", kPortalHelp, "The users who see every job, and the nodes"},
  {"once", "", "worker watch", kSteerHelp, "Exit after one frame; worker: once the queue is drained"},
});
// clang-format on

/// A name from that table. A mistyped one does not compile.
struct OptionName {
  consteval OptionName(const char* name) : text(name) {
    if (std::ranges::count(kOptions, text, &Option::name) == 0) throw "there is no such option";
  }

  std::string_view text;
};

/// The option with this name, or else the one that was most likely meant.
const Option& nearest_option(std::string_view name);

}  // namespace jobwarden
