#include <algorithm>
#include <cctype>

#include "analysis/input/csv_row.hpp"
#include "base/core/text.hpp"
#include "cluster/scheduler/logs.hpp"
#include "cluster/scheduler/sacct_row.hpp"

namespace jobwarden {
namespace {

using Names = std::vector<std::string>;
using SacctCells = std::vector<std::string_view>;

/// The columns of text that people choose. sacct does not escape the separator in them.
constexpr auto kFreeText = std::to_array<std::string_view>(
    {"admincomment", "comment", "constraints", "container", "extra", "jobname", "licenses",
     "stderr", "stdin", "stdout", "submitline", "systemcomment", "wckey", "workdir"});

bool is_free_text(const std::string& column) { return std::ranges::count(kFreeText, column) > 0; }

bool is_list(const std::string& column) {
  return column == "nodelist" || column == "partition" || column == "flags" ||
         column.find("tres") != std::string::npos || column.ends_with("gres");
}

SacctCells split_at(std::string_view line, std::string_view separator) {
  SacctCells cells;
  for (auto end = line.find(separator); end != std::string_view::npos; end = line.find(separator)) {
    cells.push_back(line.substr(0, end));
    line.remove_prefix(end + separator.size());
  }
  cells.push_back(line);
  return cells;
}

/// In lower case, without quotes or the widths that --format allows.
Names column_names(std::string_view list, std::string_view separator) {
  Names names;
  for (const auto name : split_at(list, separator))
    std::erase(names.emplace_back(lower_case(trim(name.substr(0, name.find('%'))))), '"');
  return names;
}

/// What stands after the first name, if the line is a header. --delimiter may be any text.
std::optional<std::string> separator_of_header(std::string_view line) {
  const auto is_of_name = [](unsigned char c) { return std::isalnum(c) != 0 || c == '"'; };
  const auto* start = std::ranges::find_if_not(line, is_of_name);
  std::string separator(start, std::find_if(start, line.end(), is_of_name));
  if (separator.find_first_not_of(' ') != std::string::npos && separator.back() == ' ')
    separator.pop_back();
  if (separator.empty() || separator.starts_with("  ")) return std::nullopt;
  const Names names = column_names(line, separator);
  // Every row has digits, whatever its job is called.
  const auto has_digit = [](const auto& name) {
    return name.find_first_of("0123456789") != std::string::npos;
  };
  const bool is_header = std::ranges::count(names, "jobid") > 0 &&
                         std::ranges::count(names, "start") > 0 &&
                         std::ranges::none_of(names, has_digit);
  return is_header ? std::optional(separator) : std::nullopt;
}

SacctRow row_of(const Names& columns, const SacctCells& cells, const TimeZone& zone) {
  SacctRow::Cells by_name;
  for (std::size_t at = 0; at < cells.size(); ++at) by_name[columns[at]] = trim(cells[at]);
  return {std::move(by_name), zone};
}

/// Each way in which the columns of free text could hold the surplus cells, up to a limit.
std::vector<SacctCells> ways_to_join(const Names& columns, const SacctCells& cells,
                                     char separator) {
  constexpr std::size_t kMostWays = 1000;
  // The cells of the columns so far, and how many of the line's they took.
  std::vector<std::pair<SacctCells, std::size_t>> ways(1);
  const auto is_free = [&](const std::string& name) {
    return is_free_text(name) || (separator == ',' && is_list(name));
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

std::optional<JobNotice> notice_in(const Names& columns, const SacctCells& cells,
                                   std::string_view line, std::string_view separator,
                                   const TimeZone& zone) {
  if (cells.size() == columns.size()) return row_of(columns, cells, zone).notice();
  std::vector<std::optional<JobNotice>> meanings;
  for (const SacctCells& joined : ways_to_join(columns, cells, separator.front())) {
    if (const SacctRow row = row_of(columns, joined, zone); row.is_aligned())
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
      "{} is ambiguous: more than one column could hold its extra '{}'; ask sacct for JobName and "
      "other free text last",
      excerpt(line), printable(separator));
}

void require_columns(const Names& columns) {
  for (const char* needed : {"JobID", "Start", "End", "NodeList"}) {
    if (std::ranges::count(columns, lower_case(needed)) == 0)
      throw Failure("the column {} is missing", needed);
  }
}

/// Joins lines into records, since sacct does not escape a line break in free text either.
class SacctText {
 public:
  SacctText(Input& input, const std::optional<std::string>& format, const TimeZone& zone)
      : input_(input), zone_(zone), columns_(format ? column_names(*format, ",") : Names()) {}

  SchedulerLog read() && {
    while (const auto line = input_.next_line()) {
      if (const auto separator = separator_of_header(*line)) {
        end_record();
        separator_ = *separator;
        columns_ = column_names(*line, separator_);
      } else if (continues(*line)) {
        record_.append(1, '\n').append(*line);
        if (record_.size() > kLongestLine) throw Failure("{}: {}", where_, line_too_long());
      } else {
        end_record();
        begin_record(*line);
      }
    }
    if (input_.line_was_cut() && !record_.empty() && cells_of(record_).size() < columns_.size())
      log_.warnings.push_back(cut_line_warning(where_, std::exchange(record_, "")));
    end_record();
    return std::move(log_);
  }

 private:
  /// sacct quotes nothing. A spreadsheet quotes what holds the separator, or else every text.
  SacctCells cells_of(std::string_view record) {
    const bool may_be_quoted =
        separator_ == "|" ? record.starts_with('"') : record.find('"') != std::string_view::npos;
    if (separator_.size() == 1 && may_be_quoted && quoted_.split(record, separator_.front()) &&
        quoted_.cells().size() == columns_.size())
      return quoted_.cells();
    return split_at(record, separator_);
  }

  /// Whether it should be a record, and must not pass for a part of another's text.
  bool starts_a_record(std::string_view line) {
    const SacctCells cells = cells_of(line);
    if (line.starts_with("sacct: ")) return true;
    const std::size_t id = std::ranges::find(columns_, "jobid") - columns_.begin();
    if (id >= cells.size() || (cells.size() < 2 && !input_.line_was_cut())) return false;
    const std::string_view text = trim(cells[id]);
    return text.find_first_of("0123456789") == 0 && text.find(' ') == std::string_view::npos;
  }

  bool continues(std::string_view line) {
    if (record_.empty()) return false;
    const std::size_t cells = cells_of(record_).size();
    if (cells < columns_.size())
      return std::ranges::any_of(std::span(columns_).first(cells), is_free_text) &&
             (!starts_a_record(line) || cells + cells_of(line).size() - 1 == columns_.size());
    const std::string& last =
        columns_.back().empty() ? columns_[columns_.size() - 2] : columns_.back();
    return is_free_text(last) && !starts_a_record(line) && cells_of(line).size() < columns_.size();
  }

  void begin_record(std::string_view line) {
    if (line.find_first_not_of(" \t,;|") == std::string_view::npos) return;
    if (columns_.empty()) {
      throw Failure(
          "{}: expected a PBS accounting record, or what sacct prints with --parsable2 or --json, "
          "found {}; --sacct-format names the columns",
          input_.where(), excerpt(line));
    }
    // Without a header, the separator is the likeliest that the line has.
    for (const char* usual : {"|", "\t", ";", ","}) {
      if (separator_.empty() && line.find(usual) != std::string_view::npos) separator_ = usual;
    }
    if (separator_.empty()) separator_ = "|";
    record_ = line;
    where_ = input_.where();
  }

  void end_record() {
    if (record_.empty()) return;
    try {
      require_columns(columns_);
      if (auto notice = notice_in(columns_, cells_of(record_), record_, separator_, zone_))
        log_.add(*std::move(notice), where_);
    } catch (const Failure& failure) {
      throw Failure("{}: {}", where_, failure.what());
    }
    record_.clear();
  }

  Input& input_;
  const TimeZone& zone_;
  Names columns_;
  std::string separator_;
  std::string record_;
  std::string where_;  // Of its first line.
  CsvRow quoted_;
  SchedulerLog log_;
};

}  // namespace

SchedulerLog read_sacct(Input& input, const std::optional<std::string>& format,
                        const TimeZone& zone) {
  if (trim(input.peek()).starts_with('{')) return read_sacct_json(input);
  SchedulerLog log = SacctText(input, format, zone).read();
  if (const auto count = std::ranges::count_if(log.notices, lacks_raw_id); count > 0) {
    log.warnings.push_back(
        fmt::format("{}: {} no JobIDRaw, by which the agents know a job's own CPU time and memory",
                    input.name(), counted(count, "array task") + (count == 1 ? " has" : " have")));
  }
  return log;
}

}  // namespace jobwarden
