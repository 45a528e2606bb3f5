#include "cluster/scheduler/sacct_row.hpp"

#include <array>
#include <map>

#include "base/calendar/parse_time.hpp"
#include "base/core/host_list.hpp"
#include "cluster/scheduler/gpu_count.hpp"
#include "cluster/scheduler/job_request.hpp"
#include "cluster/scheduler/logs.hpp"
#include "cluster/scheduler/outcome.hpp"

namespace jobwarden {
namespace {

JobState slurm_state(std::string_view text) {
  static const std::map<std::string_view, JobState> states{
      {"COMPLETED", JobState::completed},   {"FAILED", JobState::failed},
      {"OUT_OF_MEMORY", JobState::failed},  {"CANCELLED", JobState::cancelled},
      {"TIMEOUT", JobState::timeout},       {"DEADLINE", JobState::timeout},
      {"NODE_FAIL", JobState::interrupted}, {"BOOT_FAIL", JobState::interrupted},
      {"PREEMPTED", JobState::interrupted}, {"REQUEUED", JobState::interrupted},
      {"RESIZING", JobState::running}};
  const auto found = states.find(text.substr(0, text.find(' ')));
  return found == states.end() ? JobState::unknown : found->second;
}

}  // namespace

bool SacctRow::is_aligned() const {
  const auto is_time = [&](std::string_view column) {
    const std::string cell = text(column).value_or("");
    return cell == "Unknown" || cell == "None" || parse_time(cell, zone_);
  };
  const std::string state = text("state").value_or("");
  const auto is_resource = [](std::string_view item) {
    return item.find('=') != std::string_view::npos;
  };
  const std::string resources = text("alloctres").value_or("=");
  const std::string nodes = text("nodelist").value_or("");
  return std::ranges::all_of(split(resources, ','), is_resource) &&
         (nodes == "None assigned" ||
          (nodes.find_first_of("= :") == std::string::npos && count_hosts(nodes))) &&
         parse_number<unsigned>(text("alloccpus").value_or("0")) && is_time("start") &&
         is_time("end") && text("jobid").value_or("").find_first_of("0123456789") == 0 &&
         (!cells_.contains("state") ||
          (!state.empty() && state.front() >= 'A' && state.front() <= 'Z')) &&
         (!text("exitcode") || slurm_exit_code(text("exitcode").value_or("")));
}

std::optional<JobNotice> SacctRow::notice() const {
  JobNotice notice{.witness = Witness::scheduler_log,
                   .cluster = text("cluster").value_or(""),
                   .scheduler_id = text("jobidraw").value_or(text("jobid").value_or("")),
                   .id = text("jobid").value_or(""),
                   .user = text("user"),
                   .project = text("account"),
                   .name = text("jobname"),
                   .nodes = text("nodelist").value_or(""),
                   .start = time("start"),
                   .end = time("end")};
  const bool is_step = notice.scheduler_id.find('.') != std::string::npos;
  if (is_step || !notice.start || notice.nodes == "None assigned") return std::nullopt;
  if (!parse_number<std::uint64_t>(notice.scheduler_id) && !lacks_raw_id(notice))
    throw Failure("expected a job's id, found {}", excerpt(notice.scheduler_id));
  const std::size_t nodes = or_throw(count_hosts(notice.nodes));
  notice.cpus_per_node = even_cpus(nodes);
  notice.request = request(nodes);
  notice.gpu_count = gpus_in_tres(text("alloctres").value_or(""));
  if (notice.end) {
    notice.state = slurm_state(text("state").value_or(""));
    notice.exit_code = slurm_exit_code(text("exitcode").value_or(""));
    // Slurm lists 0 for a job that it ended itself.
    if (notice.exit_code == 0 && notice.state != JobState::completed && text("state"))
      notice.exit_code.reset();
    notice.fate.cause = slurm_cause(text("state").value_or(""));
    if (text("exitcode") == kSlurmOutOfMemory) notice.exit_code.reset();
  }
  return notice;
}

std::optional<std::string> SacctRow::text(std::string_view column) const {
  const auto found = cells_.find(column);
  if (found == cells_.end() || found->second.empty()) return std::nullopt;
  return std::string(found->second);
}

std::optional<Time> SacctRow::time(std::string_view column) const {
  const std::string cell = text(column).value_or("None");
  if (cell == "Unknown" || cell == "None") return std::nullopt;
  constexpr Time kYear2000(std::chrono::seconds(946'684'800));
  const Time time = or_throw(parse_time(cell, zone_));
  if (time != Time() && time < kYear2000 &&
      cell.find_first_not_of("0123456789.,") == std::string::npos)
    throw Failure(
        "the time {} looks like a spreadsheet's day number, or lacks a digit; use sacct's own "
        "output",
        excerpt(cell));
  return time;
}

/// What the columns of the request lack is taken from those of the allocation.
Request SacctRow::request(std::size_t nodes) const {
  Request asked = request_in_tres(text("reqtres").value_or(""));
  const Request given = request_in_tres(text("alloctres").value_or(""));
  const auto count = [&](std::string_view column) -> std::optional<int> {
    const auto number = parse_number<int>(text(column).value_or(""));
    return number > 0 ? number : std::nullopt;
  };
  const auto cpus_given = given.cpus ? given.cpus : count("alloccpus");

  // Before Slurm 21.08, a last letter says whether it is for each CPU or for each node.
  std::string memory = text("reqmem").value_or("?");
  double parts = 1;
  if (memory.ends_with('c') || memory.ends_with('n')) {
    parts = memory.ends_with('n') ? static_cast<double>(nodes)
                                  : cpus_given.value_or(count("reqcpus").value_or(0));
    memory.pop_back();
  }
  const double bytes = bytes_in(memory, 0x1p20).value_or(0) * parts;
  const auto minutes = count("timelimitraw");
  const auto submitted = parse_time(text("submit").value_or(""), zone_);
  asked.fill_in(
      {.partition = text("partition"),
       .submitted = submitted && *submitted > Time() ? std::optional(*submitted) : std::nullopt,
       .cpus = count("reqcpus"),
       .memory_bytes = bytes > 0 && bytes < 1e18 ? std::optional(bytes) : std::nullopt,
       .time = minutes ? capped_seconds(60.0 * *minutes)
                       : time_limit_in(text("timelimit").value_or(""))});
  // A request for each node is written out for the fewest nodes that the job would have taken.
  if (asked.nodes && given.memory_bytes && *asked.nodes < static_cast<std::int64_t>(nodes))
    asked.memory_bytes = given.memory_bytes;
  asked.fill_in(given);
  asked.fill_in({.cpus = cpus_given});
  asked.nodes.reset();
  return asked;
}

/// sacct has only the total.
std::string SacctRow::even_cpus(std::size_t nodes) const {
  const std::string resources = text("alloctres").value_or("cpu=" + text("alloccpus").value_or(""));
  for (const auto resource : split(resources, ',')) {
    if (!resource.starts_with("cpu=")) continue;
    const auto total = parse_number<std::size_t>(resource.substr(4));
    if (!total || *total < nodes) continue;
    // Not every node's own count, but they add up to what the job had.
    const std::size_t more = *total % nodes;
    const std::string rest = fmt::format("{}(x{})", *total / nodes, nodes - more);
    return more == 0 ? rest : fmt::format("{}(x{}),{}", *total / nodes + 1, more, rest);
  }
  return "";
}

}  // namespace jobwarden
