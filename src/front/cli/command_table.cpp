#include "front/cli/command_table.hpp"

#include <algorithm>
#include <array>

#include "base/core/text.hpp"

namespace jobwarden {
namespace {

constexpr const char* kRunningJobHelp = "A running job's id or name, or last for the newest";

constexpr auto kCommands = std::to_array<Command>({
    {"run", run_command, "COMMAND", -1, "The job and its arguments, after --",
     "Run a job under the thermal guard, measure it and report",
     "run --pause-threshold-c 85 -- python train.py"},
    {"attach", attach_command, "PID", 1, "The first process of the job",
     "Guard and measure a job that is running already, by freezing alone",
     "attach 4711 --pause-threshold-c 85"},
    {"watch", watch_command, "JOB", 1, kRunningJobHelp, "Show the running jobs, live",
     "watch --once", 0},
    {"pause", pause_command, "JOB", 1, kRunningJobHelp,
     "Save a running job and free its GPUs, or else freeze it", "pause last --for-seconds 600"},
    {"resume", resume_command, "JOB", 1, kRunningJobHelp, "Let a paused job go on", "resume last"},
    {"save", save_command, "JOB", 1, kRunningJobHelp, "Have a running job save, and go on",
     "save last"},
    {"stop", stop_command, "JOB", 1, kRunningJobHelp, "Have a running job save, and end it",
     "stop last"},
    {"aggregate", aggregate_command, "PATH", -1, "Files, archive folders, or - for standard input",
     "Report on recorded samples from files, storing nothing",
     "aggregate samples.csv --nodes 'n[1-4]' --json -", 0},
    {"import", import_command, "PATH", -1, "Files, archive folders, or - for standard input",
     "Report on recorded samples from files, and store the result",
     "import samples.csv --job-id 4711"},
    {"report", report_command, "JOB", 1, "The job's id, or last for the newest",
     "Show a stored job", "report last --html job.html"},
    {"jobs", jobs_command, nullptr, 0, "", "List the stored jobs, newest first",
     "jobs --where 'gpu_utilization<30' --sort kwh --limit 10"},
    {"usage", usage_command, nullptr, 0, "", "Total node-hours, GPU-hours, energy and efficiency",
     "usage --by project --start 2026-01-01"},
    {"compare", compare_command, "JOB", -1, "Two or more jobs' ids, or last for the newest",
     "Show what changed between stored jobs", "compare 4711 last", 2},
    {"nodes", nodes_command, nullptr, 0, "",
     "Rank nodes and GPUs by heat, speed and faults against their peers", "nodes --limit 10"},
    {"health", health_command, nullptr, 0, "",
     "Say whether a cluster's agents, hooks, backfill and workers work",
     "health --silent-seconds 300"},
    {"serve", serve_command, nullptr, 0, "", "Show the stored and running jobs in a browser",
     "serve --timezone UTC"},
    {"doctor", doctor_command, nullptr, 0, "",
     "Say what can be read on this node, and how to fix what cannot", "doctor --self-test"},
    {"agent", agent_command, nullptr, 0, "", "Sample this node and ship the samples to the store",
     "agent --store postgresql://db/jobwarden"},
    {"worker", worker_command, nullptr, 0, "",
     "Aggregate the cluster's ended jobs and publish them",
     "worker --store postgresql://db/jobwarden --publish-dir /shared/jobwarden"},
    {"job start", job_start_command, nullptr, 0, "", "Note that a job starts: for a prolog",
     "job start --job-id 4711 --user ada --nodes 'n[1-4]'"},
    {"job end", job_end_command, nullptr, 0, "", "Note that a job has ended: for an epilog",
     "job end --job-id 4711 --exit-code 0"},
    {"job backfill", job_backfill_command, "PATH", -1, "Files, or - for standard input",
     "Add and correct jobs from sacct output or PBS accounting logs", "job backfill sacct.txt"},
    {"job unconfirmed", job_unconfirmed_command, nullptr, 0, "",
     "List the ended Slurm jobs that the backfill has yet to see", "job unconfirmed"},
    {"job recompute", job_recompute_command, "JOB_ID", -1, "The jobs' ids",
     "Have the workers aggregate jobs' samples again",
     "job recompute --start 2026-03-01 --partition gpu", 0},
    {"job mail", job_mail_command, "TEXT", 2, "The mail's subject, and then its address",
     "Send Slurm's mail, with the report at a job's end: for MailProg",
     "job mail -- 'Slurm Job_id=4711 Name=train Began' ada", 2},
    {"db migrate", db_migrate_command, nullptr, 0, "", "Create or upgrade the store's schema",
     "db migrate --store postgresql://db/jobwarden"},
    {"db forget", db_forget_command, nullptr, 0, "", "Remove a person from all that is stored",
     "db forget --user ada --publish-dir /shared/jobwarden --yes"},
    {"access grant", access_grant_command, "NAME", 1, "The leader's user name",
     "Let a leader read all the jobs of a project", "access grant --project climate ada"},
    {"access revoke", access_revoke_command, "NAME", 1, "The leader's user name",
     "Withdraw such a grant", "access revoke --project climate ada"},
    {"access list", access_list_command, nullptr, 0, "", "List the projects' leaders",
     "access list"},
    {"notify", notify_users_command, nullptr, 0, "", "Mail each user a digest of their chosen jobs",
     "notify --finding idle_gpu --since-days 7 --min-gpu-hours 20 --dry-run"},
});

constexpr auto kCommandGroups = std::to_array<CommandGroup>({
    {"job", "A cluster's jobs: start, end, backfill, unconfirmed, recompute, mail"},
    {"db", "Look after the store: migrate, forget"},
    {"access", "Who may read a project's jobs: grant, revoke, list"},
});

}  // namespace

std::span<const Command> all_commands() { return kCommands; }

const CommandGroup* group_of(const Command& command) {
  for (const CommandGroup& group : kCommandGroups) {
    if (words(command.name).front() == group.name) return &group;
  }
  return nullptr;
}

bool takes(const Command& command, const Option& option) {
  std::string word = command.name;
  std::ranges::replace(word, ' ', '-');
  return std::ranges::count(words(option.commands), word) > 0;
}

std::vector<Option> options_of(const Command& command) {
  std::vector<Option> options;
  for (const Option& option : kOptions) {
    if (takes(command, option)) options.push_back(option);
  }
  return options;
}

}  // namespace jobwarden
