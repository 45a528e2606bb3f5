#include "cluster/scheduler/running_job.hpp"

#include <ctime>
#include <functional>

#include "base/core/text.hpp"
#include "base/os/environment.hpp"
#include "base/os/spawn.hpp"
#include "cluster/scheduler/job_request.hpp"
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

/// What follows the first "Name=".
std::string_view field_in_scontrol(std::string_view text, std::string_view name) {
  for (const auto word : words(text)) {
    if (word.starts_with(name)) return word.substr(name.size());
  }
  return {};
}

Request request_in_scontrol(std::string_view text) {
  const auto field = std::bind_front(field_in_scontrol, text);
  // Slurm 23.02 split TRES in two.
  Request asked =
      request_in_tres(field("AllocTRES=").empty() ? field("TRES=") : field("AllocTRES="));
  if (!field("Partition=").empty()) asked.partition = field("Partition=");
  asked.submitted = unix_time(field("SubmitTime="));
  asked.granted = unix_time(field("StartTime="));
  asked.time = time_limit_in(field("TimeLimit="));
  return asked;
}

/// As Unix seconds, or in the words of ctime().
std::optional<Time> time_in_qstat(const std::string& text) {
  std::tm local{.tm_isdst = -1};
  if (::strptime(text.c_str(), "%a %b %d %H:%M:%S %Y", &local) == nullptr) return unix_time(text);
  return unix_time(std::to_string(std::mktime(&local)));
}

std::optional<Time> start_in_qstat(std::string_view text) {
  const std::string began = attribute_in(text, "stime");
  return time_in_qstat(began.empty() ? attribute_in(text, "start_time") : began);  // Or Torque's.
}

Request request_in_qstat(std::string_view text) {
  const auto attribute = [&](std::string_view name) {
    const std::string value = attribute_in(text, name);
    return value.empty() ? std::nullopt : std::optional(value);
  };
  Request asked = request_of_pbs_job(attribute, Scheduler::unknown);
  asked.submitted = time_in_qstat(attribute_in(text, "ctime"));
  asked.granted = start_in_qstat(text);
  return asked;
}

Result<SlurmsWord> word_in_scontrol(std::string_view text) {
  const auto field = std::bind_front(field_in_scontrol, text);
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
  const auto start = start_in_qstat(text);
  const auto limit = time_limit_in(walltime);
  if (!start || !limit) return because("qstat does not say when the job ends");
  return *start + *limit;
}

Result<Request> ask_for_request() {
  if (is_in_slurm_job())
    return output_of({"scontrol", "show", "job", id_of_this_task()}).map(request_in_scontrol);
  return output_of({"qstat", "-f", variable("PBS_JOBID").value_or("")}).map(request_in_qstat);
}

Result<SlurmsWord> ask_slurm_why() {
  return output_of({"scontrol", "show", "job", id_of_this_task()}).and_then(word_in_scontrol);
}

Result<void> requeue_job() {
  return output_of({"scontrol", "requeue", id_of_this_task()}).map([](const std::string& /*text*/) {
  });
}

}  // namespace jobwarden
