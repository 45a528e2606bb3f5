#include "cluster/scheduler/running_job.hpp"

#include <ctime>

#include "base/core/text.hpp"
#include "base/os/environment.hpp"
#include "base/os/spawn.hpp"
#include "cluster/scheduler/outcome.hpp"

namespace jobwarden {
namespace {

constexpr Duration kSchedulerPatience = std::chrono::seconds(10);

/// Without the user's own settings for these commands, which can hide the job or change the format.
Result<std::string> output_of(std::vector<std::string> argv) {
  const std::string program = argv.front();
  argv.insert(argv.begin(), {"SLURM_TIME_FORMAT=%s", "LC_ALL=C"});
  for (const auto& [name, value] : current_environment()) {
    if (name.starts_with("SQUEUE_") || name == "SLURM_CLUSTERS")
      argv.insert(argv.begin(), {"-u", name});
  }
  argv.insert(argv.begin(), "env");
  // Or the signal that ends the job would end the command too.
  return capture(argv, kSchedulerPatience, true)
      .and_then([&](const CommandOutput& done) -> Result<std::string> {
        if (done.exit_code == 0) return done.text;
        return because("{} says {}", program, excerpt(trim(done.text)));
      });
}

std::string slurm_job_id() { return variable("SLURM_JOB_ID").value_or(""); }

/// The first task of an array has the id of the whole, which would mean all of its tasks.
std::string id_of_this_task() {
  const auto array = variable("SLURM_ARRAY_JOB_ID");
  const auto task = variable("SLURM_ARRAY_TASK_ID");
  return array && task ? *array + "_" + *task : slurm_job_id();
}

std::optional<Time> unix_time(std::string_view text) {
  const auto seconds = parse_number<std::uint32_t>(trim(text));
  return seconds > 0U ? std::optional(Time(std::chrono::seconds(seconds.value_or(0))))
                      : std::nullopt;
}

/// Of the first line "name = value".
std::string attribute_in(std::string_view text, std::string_view name) {
  for (const auto line : split(text, '\n')) {
    const auto equals = line.find('=');
    if (equals != std::string_view::npos && trim(line.substr(0, equals)) == name)
      return std::string(trim(line.substr(equals + 1)));
  }
  return "";
}

/// Its owner may have cancelled it during the grace time, which only the accounting shows at once.
bool was_ended_by_preemption(Time preempted_at, std::optional<Time> ended_at) {
  const std::string state =
      output_of({"sacct", "-nXP", "-j", id_of_this_task(), "-o", "State"}).value_or("");
  if (state.find("CANCELLED") != std::string::npos) return false;
  return state.find("PREEMPTED") != std::string::npos ||
         ended_at <= preempted_at + std::chrono::seconds(1);
}

Result<SlurmsWord> word_in_scontrol(std::string_view text) {
  const auto all = words(text);
  const auto field = [&](std::string_view name) {
    const auto found =
        std::ranges::find_if(all, [&](std::string_view word) { return word.starts_with(name); });
    return found == all.end() ? std::string_view() : found->substr(name.size());
  };
  const std::string_view state = field("JobState=");
  if (state.empty()) return because("scontrol does not show the job");
  SlurmsWord word{slurm_cause(state)};
  const auto preempted_at = unix_time(field("PreemptTime="));
  if (!word.cause && preempted_at && state != "CANCELLED" &&
      (state != "COMPLETING" ||
       was_ended_by_preemption(*preempted_at, unix_time(field("EndTime=")))))
    word.cause = plain_cause(CauseKind::preempted);
  if (!word.cause && field("Reason=") == "TimeLimit")
    word.cause = plain_cause(CauseKind::time_limit);
  if (!word.cause && field("Reason=") == "NodeDown")
    word.cause = plain_cause(CauseKind::node_failure);
  word.is_cancelled = !word.cause && (state == "CANCELLED" || state == "COMPLETING");
  word.is_requeued = parse_number<int>(field("Restarts=")).value_or(0) >
                     parse_number<int>(variable("SLURM_RESTART_COUNT").value_or("")).value_or(0);
  return word;
}

}  // namespace

bool is_in_slurm_job() { return !slurm_job_id().empty(); }
bool is_in_scheduled_job() { return is_in_slurm_job() || variable("PBS_JOBID"); }

std::optional<Time> end_in_environment() {
  return unix_time(variable("SLURM_JOB_END_TIME").value_or(""));
}

Result<std::optional<Time>> ask_for_end() {
  if (!is_in_slurm_job())
    return output_of({"qstat", "-f", variable("PBS_JOBID").value_or("")}).and_then(end_in_qstat);
  return output_of({"squeue", "-h", "-j", id_of_this_task(), "-o", "%e"})
      .and_then([](const std::string& text) -> Result<std::optional<Time>> {
        const auto said = words(text);
        if (said.empty()) return because("squeue does not list the job");
        // Warnings come first.
        return unix_time(said.back());
      });
}

Result<std::optional<Time>> end_in_qstat(std::string_view text) {
  const std::string walltime = attribute_in(text, "Resource_List.walltime");
  if (walltime.empty()) return std::nullopt;
  double seconds = 0;
  for (const auto part : split(walltime, ':'))
    seconds = 60 * seconds + parse_number<std::uint32_t>(part).value_or(0);
  std::string began = attribute_in(text, "stime");
  if (began.empty()) began = attribute_in(text, "start_time");  // Torque's.
  std::optional<Time> start = unix_time(began);
  if (std::tm local{.tm_isdst = -1};
      ::strptime(began.c_str(), "%a %b %d %H:%M:%S %Y", &local) != nullptr)
    start = unix_time(std::to_string(std::mktime(&local)));
  if (!start || seconds == 0) return because("qstat does not say when the job ends");
  return *start + capped_seconds(seconds);
}

Result<SlurmsWord> ask_slurm_why() {
  return output_of({"scontrol", "show", "job", id_of_this_task()}).and_then(word_in_scontrol);
}

Result<void> requeue_job() {
  return output_of({"scontrol", "requeue", id_of_this_task()}).map([](const std::string& /*text*/) {
  });
}

}  // namespace jobwarden
