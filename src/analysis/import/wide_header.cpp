#include "analysis/import/wide_header.hpp"

#include <algorithm>
#include <set>

#include "analysis/input/csv_row.hpp"
#include "analysis/input/input.hpp"
#include "base/core/units.hpp"

namespace jobwarden {
namespace {

using Role = WideColumn::Role;

struct RoleName {
  std::string_view name;
  Role role;
  std::string_view scope;
};

// Of two for the time or the node, the first counts.
constexpr auto kRoleNames = std::to_array<RoleName>({{"timestamp", Role::time},
                                                     {"datetime", Role::time},
                                                     {"date_time", Role::time},
                                                     {"time_stamp", Role::time},
                                                     {"time", Role::time},
                                                     {"_time", Role::time},
                                                     {"ts", Role::time},
                                                     {"unix_time", Role::time},
                                                     {"date", Role::date},
                                                     {"hostname", Role::node},
                                                     {"host", Role::node},
                                                     {"node", Role::node},
                                                     {"gpu_id", Role::id, "gpu"},
                                                     {"gpu_index", Role::id, "gpu"},
                                                     {"gpu", Role::id, "gpu"},
                                                     {"card", Role::id, "gpu"},
                                                     {"cpu_id", Role::id, "cpu"},
                                                     {"cpu", Role::id, "cpu"},
                                                     {"socket", Role::id, "socket"},
                                                     {"id", Role::id, "part"},
                                                     {"index", Role::id, "part"},
                                                     {"device", Role::id, "part"},
                                                     {"ignore", Role::ignored}});

WideColumn wide_column(std::string_view cell) {
  if (cell.starts_with('#')) cell = trim(cell.substr(1));
  WideColumn column{lower_case(cell), lower_case(cell)};
  const auto open = cell.find_last_of("([");
  if ((cell.ends_with(')') || cell.ends_with(']')) && open != std::string_view::npos) {
    column.name = lower_case(trim(cell.substr(0, open)));
    column.unit = trim(cell.substr(open + 1, cell.size() - open - 2));
  }
  if (cell.empty()) column.role = Role::ignored;
  return column;
}

const ColumnMeaning* meaning_of(const WideColumn& column,
                                const std::vector<ColumnMeaning>& meanings) {
  const auto found = std::ranges::find_if(meanings, [&](const ColumnMeaning& one) {
    return one.heading == column.heading || one.heading == column.name;
  });
  return found == meanings.end() ? nullptr : &*found;
}

void give_roles(WideHeader& header, const std::vector<ColumnMeaning>& meanings, bool as_told) {
  for (const auto& [name, role, scope] : kRoleNames) {
    for (WideColumn& column : header.columns) {
      const ColumnMeaning* told = meaning_of(column, meanings);
      const bool is_it = told != nullptr ? told->meaning == name
                                         : role != Role::id && as_one_word(column.name) == name;
      if (!is_it || (told != nullptr) != as_told) continue;
      column.role = header.position(role) ? Role::ignored : role;
      column.scope = scope;
      if (told != nullptr && !told->unit.empty()) column.unit = told->unit;
    }
  }
}

using CellRows = std::vector<std::vector<std::string>>;

/// The rows of parts take turns, or share their times, or each part has all its rows in one go.
bool names_parts(const CellRows& rows, std::size_t column, const WideHeader& header) {
  const std::size_t time = header.position(Role::time).value_or(0);
  const auto node = header.position(Role::node);
  std::map<std::string_view, std::size_t> last_row;
  std::map<std::size_t, std::size_t> distances;
  std::set<std::string_view> times;
  std::size_t count = 0;
  for (const auto& row : rows) {
    if (node && row[*node] != rows.front()[*node]) continue;
    times.insert(row[time]);
    if (const std::size_t before = std::exchange(last_row[row[column]], ++count); before > 0)
      ++distances[count - before];
  }
  const std::size_t parts = last_row.size();
  if (parts <= 1 || (4 * times.size() <= 3 * count && 3 * count <= 4 * parts * times.size() &&
                     parts * times.size() <= 2 * count))
    return true;
  return count > parts && 5 * distances[parts] >= 4 * (count - parts);
}

/// Adds to `meanings`, and returns whether the table has a column of ids.
bool find_id(const WideHeader& header, const CellRows& rows, std::vector<ColumnMeaning>& meanings) {
  bool has_id = header.position(Role::id).has_value();
  for (const auto& [name, role, scope] : kRoleNames) {
    for (std::size_t at = 0; role == Role::id && !has_id && at < header.columns.size(); ++at) {
      const WideColumn& column = header.columns[at];
      if (as_one_word(column.heading) != name || meaning_of(column, meanings) != nullptr) continue;
      has_id = name.find('_') != std::string_view::npos || names_parts(rows, at, header);
      if (has_id || scope == "part")
        meanings.push_back({column.heading, has_id ? std::string(name) : "ignore"});
    }
  }
  return has_id;
}

/// As the durations of a training's epochs do.
bool goes_up_and_down(const CellRows& rows, std::size_t column) {
  constexpr double kLongestCount = 1e7;
  std::size_t rises = 0;
  std::size_t falls = 0;
  for (std::size_t at = 1; at < rows.size(); ++at) {
    const double before = parse_level(rows[at - 1][column]).value_or(kLongestCount);
    const double now = parse_level(rows[at][column]).value_or(kLongestCount);
    if (std::max(before, now) >= kLongestCount) return false;
    rises += static_cast<std::size_t>(now > before);
    falls += static_cast<std::size_t>(now < before);
  }
  return 3 * falls > rises;
}

}  // namespace

std::optional<double> seconds_in_unit(std::string_view unit) {
  constexpr auto kUnits =
      std::to_array<std::pair<std::string_view, double>>({{"ns nanoseconds", 1e-9},
                                                          {"us µs microseconds", 1e-6},
                                                          {"ms msec milliseconds", 1e-3},
                                                          {"s sec secs second seconds", 1},
                                                          {"min mins minute minutes", 60},
                                                          {"h hr hrs hour hours", 3600},
                                                          {"d day days", 86'400}});
  for (const auto& [names, seconds] : kUnits) {
    if (std::ranges::count(words(names), lower_case(unit)) > 0) return seconds;
  }
  return std::nullopt;
}

std::string as_one_word(std::string name) {
  std::ranges::replace(name, ' ', '_');
  return name;
}

Result<std::vector<ColumnMeaning>> parse_columns(std::string_view lines) {
  std::vector<ColumnMeaning> columns;
  for (const auto line : split(lines, '\n')) {
    const auto equals = line.rfind('=');
    const auto meaning = split(line.substr(equals + 1), ':');
    if (equals == std::string_view::npos || meaning.size() > 2)
      return because("expected HEADING=METRIC or HEADING=METRIC:UNIT, found {}", excerpt(line));
    const std::string name(trim(meaning.front()));
    columns.push_back({lower_case(trim(line.substr(0, equals))), name,
                       meaning.size() == 2 ? std::string(trim(meaning.back())) : ""});
  }
  return columns;
}

Catalogue with_columns(Catalogue catalogue, const std::vector<ColumnMeaning>& columns) {
  for (const auto& [heading, meaning, unit] : columns) {
    if (std::ranges::count(kRoleNames, meaning, &RoleName::name) > 0) continue;
    Mapping mapping{heading, {meaning}, unit, !unit.empty()};
    if (unit == "1" && catalogue.unit_of(meaning) == "%") {
      mapping.unit = "%";
      mapping.weight = 100;
    }
    if (const auto added = catalogue.add_mapping(kWideFormat, mapping); !added)
      throw Failure("--column: {}", added.error().message);
  }
  return catalogue;
}

std::optional<WideHeader> WideHeader::parse(std::string_view line,
                                            const std::vector<ColumnMeaning>& meanings) {
  CsvRow row;
  for (const char separator : std::string_view(",\t;|")) {
    if (!row.split(line, separator) || row.cells().size() < 2) continue;
    const auto is_number = [](std::string_view cell) { return parse_level(cell).has_value(); };
    if (std::ranges::any_of(row.cells(), is_number)) continue;
    WideHeader header{separator};
    std::ranges::transform(row.cells(), std::back_inserter(header.columns), wide_column);
    while (!header.columns.empty() && header.columns.back().heading.empty())
      header.columns.pop_back();
    give_roles(header, meanings, true);
    give_roles(header, meanings, false);
    if (const auto date = header.position(Role::date); date && !header.position(Role::time))
      header.columns[*date].role = Role::time;
    const auto is_value = [](const WideColumn& column) {
      return column.role == Role::value && column.name.find_first_of("0123456789") != 0;
    };
    if (header.position(Role::time) && std::ranges::any_of(header.columns, is_value)) return header;
  }
  return std::nullopt;
}

std::optional<WideHeader> WideHeader::with_units(std::string_view line) const {
  CsvRow row;
  if (line.starts_with('#') || !row.split(line, separator) || row.cells().size() < columns.size())
    return std::nullopt;
  WideHeader header = *this;
  bool has_known_unit = false;
  for (std::size_t at = 0; at < row.cells().size(); ++at) {
    const WideColumn bracketed = wide_column(row.cells()[at]);
    const std::string unit = bracketed.name.empty() ? bracketed.unit : std::string(row.cells()[at]);
    if (says_no_value(unit) || unit.find_first_not_of('-') == std::string::npos) continue;
    const bool is_number = unit.find_first_of("0123456789") == 0 && !unit.starts_with("1/");
    if (at >= columns.size()) return std::nullopt;
    WideColumn& column = header.columns[at];
    if (is_number && (unit != "1" || column.role != Role::value)) return std::nullopt;
    has_known_unit = has_known_unit || (column.role == Role::value && is_known_unit(unit)) ||
                     (column.role == Role::time && seconds_in_unit(unit));
    if (column.unit.empty()) column.unit = unit;
  }
  return has_known_unit ? std::optional(header) : std::nullopt;
}

std::optional<std::size_t> WideHeader::position(Role role) const {
  const auto found = std::ranges::find(columns, role, &WideColumn::role);
  return found == columns.end() ? std::nullopt
                                : std::optional<std::size_t>(found - columns.begin());
}

std::vector<ColumnMeaning> meanings_by_rows(std::string_view start, const std::string& file,
                                            std::vector<ColumnMeaning> meanings) {
  std::optional<WideHeader> header;
  CellRows rows;
  CsvRow row;
  for (const std::string_view line : filled_lines(start)) {
    if (!header) {
      header = WideHeader::parse(line, meanings);
    } else if (row.split(line, header->separator) && row.cells().size() >= header->columns.size() &&
               !row.is_blank() && !header->with_units(line)) {
      rows.emplace_back(row.cells().begin(), row.cells().end());
    }
  }
  if (!header || rows.empty()) return meanings;
  const bool has_id = find_id(*header, rows, meanings);
  const std::size_t time = header->position(Role::time).value_or(0);
  if (!has_id && !header->position(Role::node) && goes_up_and_down(rows, time) &&
      meaning_of(header->columns[time], meanings) == nullptr) {
    throw Failure(
        "{}: the column {} does not rise, so it is no clock; --column 'HEADING=time' names the one "
        "that is",
        file, excerpt(header->columns[time].heading));
  }
  return meanings;
}

}  // namespace jobwarden
