#include <map>
#include <set>

#include "base/calendar/parse_time.hpp"
#include "cluster/scheduler/job_request.hpp"
#include "cluster/scheduler/logs.hpp"
#include "cluster/scheduler/outcome.hpp"

namespace jobwarden {
namespace {

using Attributes = std::map<std::string, std::string, std::less<>>;

/// "date time;kind;id;message".
bool is_pbs_record(const std::vector<std::string_view>& fields) {
  return fields.size() >= 4 && fields[0].size() >= 19 && fields[0][2] == '/' &&
         fields[1].size() == 1;
}

/// The first of each name, since later text can be the user's.
Attributes attributes_of(std::string_view message) {
  Attributes attributes;
  for (auto equals = message.find('='); equals != std::string_view::npos;
       equals = message.find('=')) {
    const std::string_view name = trim(message.substr(0, equals));
    message.remove_prefix(equals + 1);
    const bool quoted = message.starts_with('"');
    if (quoted) message.remove_prefix(1);
    const auto end = std::min(message.find(quoted ? '"' : ' '), message.size());
    attributes.emplace(name.substr(name.rfind(' ') + 1), message.substr(0, end));
    message.remove_prefix(std::min(end + 1, message.size()));
  }
  return attributes;
}

/// Of a chunk's part after the slash: "0*16" in PBS, and a list of cores such as "0-1,4" in Torque.
int cpus_of_chunk(std::string_view slots) {
  if (const auto star = slots.find('*'); star != std::string_view::npos)
    return parse_number<std::uint16_t>(slots.substr(star + 1)).value_or(1);
  int cpus = 0;
  for (const auto range : split(slots, ',')) {
    const auto ends = split(range, '-');
    const auto first = parse_number<std::uint16_t>(ends.front());
    const auto last = parse_number<std::uint16_t>(ends.back());
    if (!first || !last || *last < *first || cpus > UINT16_MAX)
      throw Failure("exec_host: expected cores such as 0-3,6, found {}", excerpt(slots));
    cpus += *last - *first + 1;
  }
  return cpus;
}

/// Agents and hooks name a node without its domain. An address has none.
void drop_domains(std::vector<std::string>& hosts) {
  std::vector<std::string> shortened;
  for (const std::string& host : hosts) {
    const bool is_address = host.find_first_not_of("0123456789.") == std::string::npos;
    shortened.push_back(is_address ? host : host.substr(0, host.find('.')));
  }
  if (std::set(shortened.begin(), shortened.end()).size() == hosts.size())
    hosts = std::move(shortened);
}

/// From "b141/0*16+b141/1*16+b142/0".
void take_hosts(std::string_view exec_host, JobNotice& notice) {
  std::vector<std::string> hosts;
  std::map<std::string, std::int64_t> cpus;
  for (const auto chunk : split(exec_host, '+')) {
    const auto slash = chunk.find('/');
    const std::string host(chunk.substr(0, slash));
    if (!cpus.contains(host)) hosts.push_back(host);
    cpus[host] += slash == std::string_view::npos ? 1 : cpus_of_chunk(chunk.substr(slash + 1));
  }
  std::vector<std::string> counts;
  counts.reserve(hosts.size());
  for (const auto& host : hosts) counts.push_back(std::to_string(cpus[host]));
  drop_domains(hosts);
  notice.nodes = join(hosts, ",");
  notice.cpus_per_node = join(counts, ",");
}

/// Torque's own reasons differ from those of PBS from -8 on.
void set_torque_outcome(int status, JobNotice& notice) {
  constexpr int kMemory = -10;
  constexpr int kWalltime = -11;
  constexpr std::array kReruns{-3, -4, -5, -6, -13, -14};
  set_outcome(status, notice);
  if (status >= 0) return;
  notice.state = std::ranges::count(kReruns, status) > 0 ? JobState::interrupted : JobState::failed;
  notice.fate.cause.reset();
  if (status == kMemory) notice.fate.cause = plain_cause(CauseKind::out_of_memory);
  if (status != kWalltime) return;
  notice.state = JobState::timeout;
  notice.fate.cause = plain_cause(CauseKind::time_limit);
}

std::optional<JobNotice> pbs_notice(char kind, std::string_view id, const Attributes& attributes) {
  const auto text = [&](std::string_view name) -> std::optional<std::string> {
    const auto found = attributes.find(name);
    return found == attributes.end() ? std::nullopt : std::optional(found->second);
  };
  // An array as a whole has no host, and a job that never started no start.
  const auto hosts = text("exec_host");
  const std::string start = text("start").value_or("0");
  if (!hosts || start == "0") return std::nullopt;
  JobNotice notice{.witness = Witness::scheduler_log,
                   .scheduler_id = std::string(id),
                   .user = text("user"),
                   .project = text("account"),
                   .name = text("jobname"),
                   .start = or_throw(parse_time(start, TimeZone::utc()))};
  if (!notice.project && text("project") != "_pbs_project_default")
    notice.project = text("project");
  take_hosts(*hosts, notice);
  notice.gpu_count = parse_number<std::uint16_t>(text("Resource_List.ngpus").value_or(""));
  if (kind != 'S') notice.end = or_throw(parse_time(text("end").value_or(""), TimeZone::utc()));
  const bool is_torque = !text("exec_vnode") && (text("owner") || text("total_execution_slots"));
  notice.request = request_of_pbs_job(text, is_torque ? Scheduler::torque : Scheduler::pbs);
  if (const auto queued = parse_number<std::uint32_t>(text("ctime").value_or("")); queued > 0U)
    notice.request.submitted = Time(std::chrono::seconds(queued.value_or(0)));
  if (const auto status = parse_number<int>(text("Exit_status").value_or(""));
      status && kind == 'E')
    (is_torque ? set_torque_outcome : set_outcome)(*status, notice);
  if (kind == 'R') notice.state = JobState::interrupted;
  return notice;
}

}  // namespace

bool looks_like_pbs_log(std::string_view start) {
  start = trim(start);
  return is_pbs_record(split(start.substr(0, start.find('\n')), ';'));
}

SchedulerLog read_pbs_log(Input& input) {
  SchedulerLog log;
  while (const auto line = input.next_line()) {
    const auto fields = split(*line, ';');
    if (trim(*line).empty()) continue;
    // The server may be writing it just now.
    if (input.line_was_cut() && line->find(" run_count=") == std::string_view::npos) {
      log.warnings.push_back(input.cut_line_warning(*line));
      continue;
    }
    try {
      if (!is_pbs_record(fields))
        throw Failure("expected a PBS accounting record, found {}", excerpt(*line));
      if (fields[1].find_first_of("SRE") != 0) continue;
      const auto attributes = attributes_of({fields[3].begin(), line->end()});
      if (auto notice = pbs_notice(fields[1].front(), fields[2], attributes))
        log.add(*std::move(notice), input.where());
    } catch (const Failure& failure) {
      throw Failure("{}: {}", input.where(), failure.what());
    }
  }
  return log;
}

}  // namespace jobwarden
