#include "analysis/import/wide_csv.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "analysis/input/csv_row.hpp"
#include "base/core/units.hpp"

namespace jobwarden {
namespace {

using Role = WideColumn::Role;

bool is_decimal_digit(char c) { return c >= '0' && c <= '9'; }

class WideCsv final : public LabelledFormat {
 public:
  WideCsv(const Catalogue& catalogue, std::vector<ColumnMeaning> meanings,
          std::optional<Time> start)
      : catalogue_(catalogue), meanings_(std::move(meanings)), start_(start) {}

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
  std::string state() const override {
    std::string all = header_text_ + (follows_header_ ? '+' : '-') + mark_.seen();
    for (const Values& column : values_) all += column.own_mark.seen();
    return all;
  }

  Result<void> split(std::string_view text, LabelledLine& line) override {
    if (std::exchange(follows_header_, false) && text != header_text_) {
      if (auto header = header_.with_units(text))
        return take_header(fmt::format("{}\n{}", header_text_, text), *std::move(header));
    }
    auto row =
        header_text_.empty() || text.starts_with('#') ? Result<void>() : split_row(text, line);
    if (row && !line.time.empty() && is_decimal_digit(line.time.front())) return row;
    // Files that were joined repeat the header.
    if (auto header = WideHeader::parse(text, meanings_)) {
      line.clear();
      follows_header_ = true;
      return take_header(text, *std::move(header));
    }
    return row;
  }

 private:
  struct Values {
    std::size_t at = 0;
    std::string name;  // As it is mapped or reported.
    std::string unit;
    std::string part;
    std::optional<std::string> target;
    DecimalMark own_mark;  // An unmapped column may hold versions or addresses.
  };

  Result<void> take_header(std::string_view text, WideHeader header) {
    if (text == header_text_) return {};
    if (header_text_.empty() || header.separator != header_.separator)
      mark_ = DecimalMark(header.separator);
    header_text_ = text;
    header_ = std::move(header);
    time_unit_ = header_.columns[header_.position(Role::time).value_or(0)].unit;
    seconds_in_unit_ = seconds_in_unit(time_unit_);
    values_.clear();
    for (std::size_t at = 0; at < header_.columns.size(); ++at) {
      if (header_.columns[at].role == Role::value) values_.push_back(values_in(at));
    }
    std::map<std::string, std::size_t> columns_of_target;
    std::set<std::string> headings;
    for (const Values& column : values_) ++columns_of_target[column.target.value_or(column.name)];
    for (Values& column : values_) {
      const std::string& heading = header_.columns[column.at].heading;
      if (!headings.insert(heading).second)
        return because("the header has two columns named {}", excerpt(heading));
      if (columns_of_target[column.target.value_or(column.name)] > 1) column.part = heading;
    }
    return {};
  }

  Values values_in(std::size_t at) const {
    const WideColumn& column = header_.columns[at];
    Values values{at,           as_one_word(column.name),      column.unit, "",
                  std::nullopt, DecimalMark(header_.separator)};
    for (const std::string& name : {column.heading, column.name, values.name}) {
      const auto mapping = catalogue_.mapping_for(kWideFormat, name);
      if (!mapping) continue;
      values.name = name;
      values.target = mapping->to.front();
      if (mapping->unit_is_certain) values.unit.clear();
      return values;
    }
    // A logger of one's own often passes nvidia-smi's fields on.
    const auto field = catalogue_.mapping_for("nvidia_smi", column.name);
    if (field && column.name.find('.') != std::string::npos &&
        field->to.front() != "gpu_thermal_throttle") {
      values.target = values.name = field->to.front();
      if (values.unit.empty()) values.unit = field->unit;
    }
    return values;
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
      if (column.role == Role::id) line.labels = {{"type", column.scope}, {"type-id", cells[at]}};
      if (column.role == Role::node) line.node = cells[at];
      if (column.role == Role::node && line.node.empty())
        return because("expected a node in {}", excerpt(text));
    }
    if (line.time.empty()) return because("expected a time in {}", excerpt(text));
    if (auto complete = complete_time(date, line); !complete) return complete;
    for (Values& column : values_) {
      if (const auto added = add_field(cells[column.at], column, line); !added)
        return because("{}: {}", header_.columns[column.at].heading, added.error().message);
    }
    return {};
  }

  Result<void> complete_time(std::string_view date, LabelledLine& line) const {
    if (!date.empty() && line.time.find(':') <= 2)
      line.time = line.keep(fmt::format("{} {}", date, line.time));
    const bool has_day = !date.empty() && date.find(':') == std::string_view::npos;
    if (time_unit_.empty() && !start_ && !has_day) return {};
    constexpr double kLongestCount = 1e7;
    std::string number(line.time);
    std::ranges::replace(number, ',', '.');
    const double seconds = parse_level(number).value_or(-1) * seconds_in_unit_.value_or(1);
    if (std::isnan(seconds) || seconds < 0 || seconds >= kLongestCount) return {};
    if (!seconds_in_unit_ && !time_unit_.empty()) {
      return because("the time's unit {} is not known; name it, as --column HEADING=time:min",
                     excerpt(time_unit_));
    }
    if (!seconds_in_unit_ && has_day) {
      return because(
          "{} beside a date is no time of day such as 10:00:00; if it counts from the start, name "
          "its unit, as --column HEADING=time:s",
          excerpt(line.time));
    }
    const std::int64_t nanos =
        (start_.value_or(Time()) + from_seconds(seconds)).time_since_epoch().count();
    line.time = line.keep(fmt::format("{}.{:09}", nanos / 1'000'000'000, nanos % 1'000'000'000));
    return {};
  }

  Result<void> add_field(std::string_view cell, Values& column, LabelledLine& line) {
    LabelledLine::Field& field =
        line.fields.emplace_back(LabelledLine::Field{column.name, "", column.unit, column.part});
    if (says_no_value(cell) || cell == "-" || cell == "null" || cell == "None" ||
        cell.starts_with('[') || cell == "#N/A")
      return {};
    field.value = cell;
    const std::string_view digits(
        cell.begin(), std::find_if(cell.rbegin(), cell.rend(), is_decimal_digit).base());
    const std::string_view unit = trim(cell.substr(digits.size()));
    if (digits.empty() || cell.front() > '9') return {};
    // Loggers repeat the unit after each number.
    const auto like = [&] {
      return unit_factor(unit, catalogue_.unit_of(column.target.value_or("")));
    };
    if (!unit.empty() && unit != column.unit && !like()) return {};
    if (!unit.empty()) field.unit = unit;
    const auto number = (column.target ? mark_ : column.own_mark).with_point(digits);
    if (!number) return tl::unexpected(number.error());
    field.value = number->data() == digits.data() ? digits : line.keep(std::string(*number));
    return {};
  }

  const Catalogue& catalogue_;
  std::vector<ColumnMeaning> meanings_;
  std::optional<Time> start_;
  std::string header_text_;  // With its row of units.
  bool follows_header_ = false;
  WideHeader header_;
  std::string time_unit_;
  std::optional<double> seconds_in_unit_;
  std::vector<Values> values_;
  DecimalMark mark_{','};
  CsvRow row_;
};

}  // namespace

std::unique_ptr<LabelledFormat> wide_csv_format(const Catalogue& catalogue,
                                                std::vector<ColumnMeaning> columns,
                                                std::optional<Time> start) {
  return std::make_unique<WideCsv>(catalogue, std::move(columns), start);
}

}  // namespace jobwarden
