#include <map>

#include "core/host_list.hpp"
#include "scheduler/gpu_count.hpp"
#include "scheduler/logs.hpp"
#include "scheduler/outcome.hpp"

namespace jobwarden {
namespace {

using Names = std::vector<std::string>;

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
  SacctRow(const Names& columns, std::string_view line) {
    auto cells = split(line, '|');
    // Only a job's name may hold the separator, so it takes the surplus cells.
    const auto name = std::ranges::find(columns, "jobname") - columns.begin();
    if (const auto surplus = std::ssize(cells) - std::ssize(columns);
        surplus > 0 && name < std::ssize(columns)) {
      cells[name] = {cells[name].begin(), cells[name + surplus].end()};
      cells.erase(cells.begin() + name + 1, cells.begin() + name + 1 + surplus);
    }
    if (cells.size() != columns.size())
      throw Failure("expected {} columns, found {} in {}", columns.size(), cells.size(),
                    excerpt(line));
    for (std::size_t at = 0; at < cells.size(); ++at) cells_[columns[at]] = trim(cells[at]);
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
    return or_throw(parse_time(cell));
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

  std::map<std::string_view, std::string_view> cells_;
};

void require_columns(const Names& columns) {
  for (const char* needed : {"JobID", "Start", "End", "NodeList"}) {
    if (std::ranges::count(columns, lower_case(needed)) == 0)
      throw Failure("the column {} is missing", needed);
  }
}

}  // namespace

SchedulerLog read_sacct(Input& input, const std::optional<std::string>& format) {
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
        if (auto notice = SacctRow(columns, *line).notice()) log.add(*std::move(notice), input);
      }
    } catch (const Failure& failure) {
      throw Failure("{}: {}", input.where(), failure.what());
    }
  }
  return log;
}

}  // namespace jobwarden
