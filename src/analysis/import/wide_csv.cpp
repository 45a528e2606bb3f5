#include "analysis/import/wide_csv.hpp"

#include <algorithm>

#include "analysis/input/csv_row.hpp"
#include "analysis/input/numbers.hpp"

namespace jobwarden {
namespace {

constexpr const char* kWideFormat = "wide_csv";

enum class Role : std::uint8_t { value, time, date, node, id, ignored };

struct RoleName {
  std::string_view name;
  Role role;
  std::string_view scope;  ///< Of an id.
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
                                                     {"gpu", Role::id, "gpu"},
                                                     {"gpu_id", Role::id, "gpu"},
                                                     {"gpu_index", Role::id, "gpu"},
                                                     {"cpu_id", Role::id, "cpu"},
                                                     {"socket", Role::id, "socket"},
                                                     {"id", Role::id, "part"}});

struct WideColumn {
  std::string heading;  ///< In lower case.
  std::string name;     ///< Without its unit.
  std::string unit;
  Role role = Role::value;
  std::string_view scope;
  std::string part;
  bool is_mapped = false;
};

bool starts_with_digit(std::string_view text) {
  return !text.empty() && text.front() >= '0' && text.front() <= '9';
}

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

std::string as_one_word(std::string name) {
  std::ranges::replace(name, ' ', '_');
  return name;
}

class WideHeader {
 public:
  static std::optional<WideHeader> parse(std::string_view line,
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
      header.give_roles(meanings);
      const auto is_value = [](const WideColumn& column) {
        return column.role == Role::value && !starts_with_digit(column.name);
      };
      if (header.has(Role::time) && std::ranges::any_of(header.columns, is_value)) return header;
    }
    return std::nullopt;
  }

  bool has(Role role) const { return std::ranges::count(columns, role, &WideColumn::role) > 0; }

  char separator = ',';
  std::vector<WideColumn> columns;

 private:
  void give_roles(const std::vector<ColumnMeaning>& meanings) {
    const auto meaning_of = [&](const WideColumn& column) {
      return std::ranges::find_if(meanings, [&](const ColumnMeaning& one) {
        return one.heading == column.heading || one.heading == column.name;
      });
    };
    for (const bool as_told : {true, false}) {
      for (const auto& [name, role, scope] : kRoleNames) {
        for (WideColumn& column : columns) {
          const auto told = meaning_of(column);
          if ((told != meanings.end()) != as_told ||
              (as_told ? told->meaning : as_one_word(column.name)) != name ||
              (role == Role::id && !as_told && !column.unit.empty()))
            continue;
          column.role = has(role) ? Role::ignored : role;
          column.scope = scope;
        }
      }
    }
    for (WideColumn& column : columns) {
      if (column.role == Role::date && !has(Role::time)) column.role = Role::time;
    }
  }
};

class WideCsv final : public LabelledFormat {
 public:
  WideCsv(const Catalogue& catalogue, const std::vector<ColumnMeaning>& meanings)
      : catalogue_(catalogue), meanings_(meanings) {}

  const LabelledKind& kind() const override {
    static constexpr LabelledKind kKind{
        .mappings = kWideFormat,
        .unmapped = LabelledKind::Unmapped::named,
        .why_conflict =
            "name the column that tells the rows apart, as --column Card=gpu or Machine=node"};
    return kKind;
  }
  std::unique_ptr<LabelledFormat> clone() const override {
    return std::make_unique<WideCsv>(*this);
  }
  std::string state() const override { return header_text_ + mark_.seen(); }

  Result<void> split(std::string_view text, LabelledLine& line) override {
    auto row =
        header_text_.empty() || text.starts_with('#') ? Result<void>() : split_row(text, line);
    if (row && starts_with_digit(line.time)) return row;
    // Files that were joined repeat the header.
    if (auto header = WideHeader::parse(text, meanings_)) {
      line.clear();
      return take_header(text, *std::move(header));
    }
    return row;
  }

 private:
  Result<void> take_header(std::string_view text, WideHeader header) {
    if (header_text_.empty() || header.separator != header_.separator)
      mark_ = DecimalMark(header.separator);
    header_text_ = text;
    header_ = std::move(header);
    std::map<std::string, std::vector<WideColumn*>> by_target;
    for (WideColumn& column : header_.columns) {
      if (column.role != Role::value) continue;
      const auto mapping = settle_name(column);
      by_target[mapping ? mapping->to.front() : column.name].push_back(&column);
    }
    for (const auto& [target, columns] : by_target) {
      for (WideColumn* column : columns) {
        if (columns.size() > 1) column->part = column->heading;
        const auto is_alike = [&](const auto* other) { return other->heading == column->heading; };
        if (std::ranges::count_if(columns, is_alike) > 1)
          return because("the header has two columns named {}", excerpt(column->heading));
      }
    }
    return {};
  }

  /// Gives it the name under which it is mapped or reported.
  std::optional<Mapping> settle_name(WideColumn& column) const {
    for (const std::string& name : {column.heading, column.name, as_one_word(column.name)}) {
      auto mapping = catalogue_.mapping_for(kWideFormat, name);
      if (!mapping) continue;
      column.name = name;
      column.is_mapped = true;
      if (mapping->unit_is_certain) column.unit.clear();
      return mapping;
    }
    column.name = as_one_word(column.name);
    return std::nullopt;
  }

  Result<void> split_row(std::string_view text, LabelledLine& line) {
    if (auto split = row_.split(text, header_.separator); !split || row_.is_blank()) return split;
    const std::span cells = row_.cells();
    const std::size_t count = header_.columns.size();
    if (cells.size() < count ||
        !std::ranges::all_of(cells.subspan(count), &std::string_view::empty))
      return because("expected {} cells, found {} in {}", count, cells.size(), excerpt(text));
    std::string_view date;
    for (std::size_t at = 0; at < count; ++at) {
      const WideColumn& column = header_.columns[at];
      if (column.role == Role::time) line.time = cells[at];
      if (column.role == Role::date) date = cells[at];
      if (column.role == Role::node) line.node = cells[at];
      if (column.role == Role::id) line.labels = {{"type", column.scope}, {"type-id", cells[at]}};
      if (column.role != Role::value) continue;
      const auto number = number_in(cells[at], column, line);
      if (!number) return because("{}: {}", column.heading, number.error().message);
      line.fields.push_back({column.name, *number, column.unit, column.part});
    }
    if (line.time.empty()) return because("expected a time in {}", excerpt(text));
    if (line.node.empty() && header_.has(Role::node))
      return because("expected a node in {}", excerpt(text));
    if (const auto colon = line.time.find(':'); !date.empty() && colon <= 2)
      line.time = line.keep(fmt::format("{} {}{}", date, colon == 1 ? "0" : "", line.time));
    return {};
  }

  Result<std::string_view> number_in(std::string_view cell, const WideColumn& column,
                                     LabelledLine& line) {
    if (says_no_value(cell) || cell == "-" || cell == "null" || cell == "None" ||
        cell.starts_with('[') || cell == "#N/A")
      return std::string_view();
    // Loggers repeat the unit after each number.
    if (!column.unit.empty() && cell.ends_with(column.unit))
      cell = trim(cell.substr(0, cell.size() - column.unit.size()));
    const bool is_text =
        cell.empty() || cell.back() < '0' || cell.back() > '9' || cell.front() > '9';
    if (is_text) return cell;
    const auto number = mark_.with_point(cell);
    if (!number) return column.is_mapped ? number : std::string_view();
    return number->data() == cell.data() ? cell : line.keep(std::string(*number));
  }

  const Catalogue& catalogue_;
  const std::vector<ColumnMeaning>& meanings_;
  std::string header_text_;
  WideHeader header_;
  DecimalMark mark_{','};
  CsvRow row_;
};

}  // namespace

Result<std::vector<ColumnMeaning>> parse_columns(std::string_view lines) {
  std::vector<ColumnMeaning> columns;
  for (const auto line : split(lines, '\n')) {
    const auto equals = line.rfind('=');
    const auto meaning = split(line.substr(equals + 1), ':');
    if (equals == std::string_view::npos || equals == 0 || meaning.size() > 2)
      return because("expected HEADING=METRIC or HEADING=METRIC:UNIT, found {}", excerpt(line));
    const std::string name(trim(meaning.front()));
    columns.push_back({lower_case(trim(line.substr(0, equals))), name == "cpu" ? "cpu_id" : name,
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

std::optional<std::vector<std::string>> wide_headings(std::string_view line,
                                                      const std::vector<ColumnMeaning>& columns) {
  const auto header = WideHeader::parse(line, columns);
  if (!header) return std::nullopt;
  std::vector<std::string> headings;
  for (const WideColumn& column : header->columns)
    headings.insert(headings.end(), {column.heading, column.name});
  return headings;
}

std::unique_ptr<LabelledFormat> wide_csv_format(const Catalogue& catalogue,
                                                const std::vector<ColumnMeaning>& columns) {
  return std::make_unique<WideCsv>(catalogue, columns);
}

}  // namespace jobwarden
