#include <array>
#include <map>

#include "base/calendar/parse_time.hpp"
#include "base/core/host_list.hpp"
#include "cluster/scheduler/gpu_count.hpp"
#include "cluster/scheduler/logs.hpp"
#include "cluster/scheduler/outcome.hpp"

namespace jobwarden {
namespace {

using Names = std::vector<std::string>;
using SacctCells = std::vector<std::string_view>;

/// The columns of text that people choose. sacct does not escape the separator in them.
constexpr auto kFreeText = std::to_array<std::string_view>(
    {"admincomment", "comment", "constraints", "container", "extra", "jobname", "licenses",
     "stderr", "stdin", "stdout", "submitline", "systemcomment", "wckey", "workdir"});

/// In lower case, without the widths that --format allows.
Names column_names(std::string_view list, char separator) {
  Names names;
  for (const auto name : split(list, separator))
    names.push_back(lower_case(trim(name.substr(0, name.find('%')))));
  return names;
}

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

class SacctRow {
 public:
  SacctRow(const Names& columns, const SacctCells& cells, const TimeZone& zone) : zone_(zone) {
    for (std::size_t at = 0; at < cells.size(); ++at) cells_[columns[at]] = trim(cells[at]);
  }

  /// Whether the cells of a fixed form have it, as they do not when they are in the wrong columns.
  bool is_aligned() const {
    const auto is_time = [&](std::string_view column) {
      const std::string cell = text(column).value_or("");
      return cell == "Unknown" || cell == "None" || parse_time(cell, zone_);
    };
    const std::string state = text("state").value_or("");
    return is_time("start") && is_time("end") &&
           text("jobid").value_or("").find_first_of("0123456789") == 0 &&
           (!cells_.contains("state") ||
            (!state.empty() && state.front() >= 'A' && state.front() <= 'Z')) &&
           (!text("exitcode") || slurm_exit_code(text("exitcode").value_or("")));
  }

  std::optional<JobNotice> notice() const {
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
    if (!parse_number<std::uint64_t>(notice.scheduler_id)) {
      throw Failure("job {} needs the column JobIDRaw, by which the nodes know it",
                    excerpt(notice.scheduler_id));
    }
    notice.cpus_per_node = even_cpus(or_throw(count_hosts(notice.nodes)));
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

 private:
  std::optional<std::string> text(std::string_view column) const {
    const auto found = cells_.find(column);
    if (found == cells_.end() || found->second.empty()) return std::nullopt;
    return std::string(found->second);
  }

  std::optional<Time> time(std::string_view column) const {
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

  /// sacct has only the total.
  std::string even_cpus(std::size_t nodes) const {
    const std::string resources =
        text("alloctres").value_or("cpu=" + text("alloccpus").value_or(""));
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

  const TimeZone& zone_;
  std::map<std::string_view, std::string_view> cells_;
};

/// Each way in which the columns of free text could hold the surplus cells, up to a limit.
std::vector<SacctCells> ways_to_join(const Names& columns, const SacctCells& cells) {
  constexpr std::size_t kMostWays = 1000;
  // The cells of the columns so far, and how many of the line's they took.
  std::vector<std::pair<SacctCells, std::size_t>> ways(1);
  const auto is_free = [](const std::string& name) {
    return std::ranges::count(kFreeText, name) > 0;
  };
  auto free_left = std::ranges::count_if(columns, is_free);
  if (free_left == 0 || cells.size() < columns.size()) return {};
  for (std::size_t column = 0; column < columns.size(); ++column) {
    const bool may_take = is_free(columns[column]);
    const bool must_take = may_take && --free_left == 0;
    const std::size_t furthest = column + cells.size() - columns.size();
    for (const auto& [joined, taken] : std::exchange(ways, {})) {
      for (std::size_t last = must_take ? furthest : taken; last <= (may_take ? furthest : taken);
           ++last) {
        ways.emplace_back(joined, last + 1)
            .first.emplace_back(cells[taken].begin(), cells[last].end());
        if (ways.size() > kMostWays) return {};
      }
    }
  }
  std::vector<SacctCells> all;
  all.reserve(ways.size());
  for (auto& [joined, taken] : ways) all.push_back(std::move(joined));
  return all;
}

std::optional<JobNotice> notice_in(const Names& columns, std::string_view line,
                                   const TimeZone& zone) {
  const SacctCells cells = split(line, '|');
  if (cells.size() == columns.size()) return SacctRow(columns, cells, zone).notice();
  std::vector<std::optional<JobNotice>> meanings;
  for (const SacctCells& joined : ways_to_join(columns, cells)) {
    if (const SacctRow row(columns, joined, zone); row.is_aligned())
      meanings.push_back(row.notice());
  }
  if (meanings.empty())
    throw Failure("expected {} columns, found {} in {}", columns.size(), cells.size(),
                  excerpt(line));
  // A name that is in doubt is not worth a refusal.
  const auto name_in = [](const std::optional<JobNotice>& notice) {
    return notice ? notice->name : std::nullopt;
  };
  if (std::ranges::count(meanings, name_in(meanings.front()), name_in) != std::ssize(meanings)) {
    for (auto& notice : meanings) {
      if (notice) notice->name.reset();
    }
  }
  if (std::ranges::count(meanings, meanings.front()) == std::ssize(meanings))
    return meanings.front();
  throw Failure(
      "{} is ambiguous: more than one column could hold its extra '|'; ask sacct for JobName and "
      "other free text last",
      excerpt(line));
}

void require_columns(const Names& columns) {
  for (const char* needed : {"JobID", "Start", "End", "NodeList"}) {
    if (std::ranges::count(columns, lower_case(needed)) == 0)
      throw Failure("the column {} is missing", needed);
  }
}

}  // namespace

SchedulerLog read_sacct(Input& input, const std::optional<std::string>& format,
                        const TimeZone& zone) {
  SchedulerLog log;
  Names columns = format ? column_names(*format, ',') : Names();
  while (const auto line = input.next_line()) {
    if (trim(*line).empty()) continue;
    try {
      if (Names header = column_names(*line, '|');
          std::ranges::count(header, "jobid") > 0 && std::ranges::count(header, "start") > 0) {
        columns = std::move(header);
      } else if (columns.empty()) {
        throw Failure(
            "expected a PBS accounting record or the header of `sacct --parsable2`, "
            "found {}; --sacct-format names the columns",
            excerpt(*line));
      } else if (input.line_was_cut() && split(*line, '|').size() < columns.size()) {
        log.warnings.push_back(input.cut_line_warning(*line));
      } else {
        require_columns(columns);
        if (auto notice = notice_in(columns, *line, zone)) log.add(*std::move(notice), input);
      }
    } catch (const Failure& failure) {
      throw Failure("{}: {}", input.where(), failure.what());
    }
  }
  return log;
}

}  // namespace jobwarden
