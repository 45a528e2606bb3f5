#include "analysis/input/json_input.hpp"
#include "base/core/text.hpp"
#include "cluster/scheduler/logs.hpp"
#include "cluster/scheduler/sacct_row.hpp"

namespace jobwarden {
namespace {

/// Empty if it is not there. From 23.02 on, a number is an object that says whether it is set,
/// and a state is a list of which the first is the state proper.
std::string text_at(const Json& job, const char* pointer) {
  const Json::json_pointer path(pointer);
  if (!job.contains(path)) return "";
  const Json& value = job[path];
  if (value.is_object())
    return value.value("set", false) ? jobwarden::text_of(value, "number").value_or("") : "";
  const Json& plain = value.is_array() && !value.empty() ? value.front() : value;
  if (plain.is_string()) return plain.get<std::string>();
  constexpr double kNoValue = 0xffff'fffe;
  return plain.is_number() && plain.get<double>() != kNoValue ? plain.dump() : "";
}

/// As sacct's JobID.
std::string shown_id(const Json& job) {
  for (const auto& [whole, part, joint] : {std::tuple("/array/job_id", "/array/task_id", '_'),
                                           std::tuple("/het/job_id", "/het/job_offset", '+')}) {
    const std::string id = text_at(job, whole);
    if (!id.empty() && id != "0" && !text_at(job, part).empty())
      return id + joint + text_at(job, part);
  }
  return text_at(job, "/job_id");
}

/// As sacct's ExitCode.
std::string exit_code_of(const Json& job) {
  const std::string status = text_at(job, "/exit_code/status");
  if (status == "SUCCESS") return "0:0";
  if (status == "ERROR") return text_at(job, "/exit_code/return_code") + ":0";
  return "0:" + text_at(job, "/exit_code/signal/id") + text_at(job, "/exit_code/signal/signal_id");
}

/// As sacct's AllocTRES or ReqTRES.
std::string resources_of(const Json& job, const char* list) {
  std::vector<std::string> resources;
  if (!job.contains("tres")) return "";
  for (const Json& resource : list_in(job["tres"], list)) {
    const std::string name = text_at(resource, "/name");
    resources.push_back(fmt::format("{}{}{}={}", text_at(resource, "/type"),
                                    name.empty() ? "" : "/", name, text_at(resource, "/count")));
  }
  return join(resources, ",");
}

void take_job(const Json& job, const std::string& file, SchedulerLog& log) {
  const auto time_at = [&](const char* pointer) {
    const std::string time = text_at(job, pointer);
    return time == "0" ? "" : time;
  };
  const std::string id = shown_id(job);
  if (id.empty() || !job.contains("time"))
    throw Failure("a job has no job_id or no time; this is not what sacct --json prints");
  const std::map<std::string_view, std::string> cells{
      {"jobid", id},
      {"jobidraw", text_at(job, "/job_id")},
      {"cluster", text_at(job, "/cluster")},
      {"user", text_at(job, "/user")},
      {"account", text_at(job, "/account")},
      {"jobname", text_at(job, "/name")},
      {"nodelist", text_at(job, "/nodes")},
      {"start", time_at("/time/start")},
      {"end", time_at("/time/end")},
      {"state", text_at(job, "/state/current")},
      {"exitcode", exit_code_of(job)},
      {"partition", text_at(job, "/partition")},
      {"submit", time_at("/time/submission")},
      {"timelimitraw", text_at(job, "/time/limit")},
      {"reqtres", resources_of(job, "requested")},
      {"alloctres", resources_of(job, "allocated")}};
  if (cells.at("state") == "PENDING") return;
  const TimeZone zone = TimeZone::utc();
  const std::string where = fmt::format("{}: job {}", file, printable(id));
  try {
    if (auto notice = SacctRow({cells.begin(), cells.end()}, zone).notice())
      log.add(*std::move(notice), where);
  } catch (const Failure& failure) {
    throw Failure("{}: {}", where, failure.what());
  }
}

}  // namespace

SchedulerLog read_sacct_json(Input& input) {
  SchedulerLog log;
  const JsonItems jobs{[](JsonPath path) {
                         return !path.empty() && path[0] == "jobs" &&
                                (path.size() == 2 || (path.size() == 4 && path[2] == "steps"));
                       },
                       [&](JsonPath path, const Json& item) {
                         if (path.size() == 2) take_job(item, input.name(), log);
                         return false;
                       }};
  read_json(input, jobs, [](const Json& answer) {
    if (const Json& errors = list_in(answer, "errors"); !errors.empty())
      throw Failure("sacct reported an error: {}", excerpt(text_at(errors[0], "/error") + " " +
                                                           text_at(errors[0], "/description")));
    if (!answer.contains("jobs"))
      throw Failure("expected the list \"jobs\" that sacct --json prints");
  });
  return log;
}

}  // namespace jobwarden
