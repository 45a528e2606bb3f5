#include "formats/nvidia_smi_log.hpp"

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "formats/csv_row.hpp"
#include "formats/numbers.hpp"

namespace jobwarden {
namespace {

constexpr char kSpaces = ' ';  // dmon's separator.
constexpr auto kIdColumns = std::to_array<std::string_view>(
    {"index", "gpu", "uuid", "gpu_uuid", "pci.bus_id", "gpu_bus_id", "serial"});

struct Heading {
  std::string name;
  std::string unit;
};

struct Layout {
  char separator = ',';
  std::vector<Heading> headings;

  std::optional<std::size_t> position(std::string_view name) const {
    const auto found = std::ranges::find(headings, name, &Heading::name);
    return found == headings.end() ? std::nullopt
                                   : std::optional<std::size_t>(found - headings.begin());
  }
};

std::optional<Layout> as_header(std::string_view line, const Catalogue& catalogue) {
  line = trim(line);
  const bool of_dmon = line.starts_with('#');
  for (const char separator : of_dmon ? std::string_view(" ") : std::string_view(",\t;")) {
    CsvRow row;
    if (!of_dmon && !row.split(line, separator)) continue;
    Layout layout{separator};
    for (const auto cell : of_dmon ? words(line.substr(1)) : row.cells()) {
      const auto open = std::min(cell.find('['), cell.size());
      const auto unit = cell.substr(std::min(open + 1, cell.size()));
      layout.headings.push_back(
          {lower_case(trim(cell.substr(0, open))), std::string(unit.substr(0, unit.find(']')))});
    }
    // A query's fields have a dot, which the plain words of other tables lack.
    const auto is_known = [&](const Mapping& mapping) {
      return layout.position(mapping.from) &&
             (of_dmon || mapping.from.find('.') != std::string::npos);
    };
    if (std::ranges::any_of(catalogue.mappings("nvidia_smi"), is_known) &&
        (!of_dmon || layout.position("gpu")))
      return layout;
  }
  return std::nullopt;
}

class LogReader {
 public:
  LogReader(Input& input, Import& import) : input_(input), import_(import) {}

  void read() {
    while (const auto line = input_.next_line()) {
      if (auto layout = may_be_header(*line) ? as_header(*line, import_.catalogue) : std::nullopt) {
        layout_ = *std::move(layout);
        targets_.clear();
        decimal_mark_ = DecimalMark(layout_.separator);
      } else if (trim(*line).starts_with('#')) {
        take_units(*line);
      } else if (const auto added = layout_.headings.empty() ? Result<void>() : add_row(*line);
                 !added) {
        if (!input_.line_was_cut()) throw Failure("{}: {}", input_.where(), added.error());
        import_.warn(input_.cut_line_warning(*line));
      }
    }
  }

 private:
  static bool may_be_header(std::string_view line) {
    return trim(line).find_first_of("0123456789") != 0;
  }

  /// dmon's second header line.
  void take_units(std::string_view line) {
    const auto units = words(trim(line).substr(1));
    if (layout_.separator != kSpaces || units.size() != layout_.headings.size()) return;
    for (std::size_t at = 0; at < units.size(); ++at)
      layout_.headings[at].unit = units[at] == "C" ? "°C" : units[at];
  }

  /// Columns without a unit are names, versions and serial numbers, unless they are mapped.
  void choose_columns() {
    for (std::size_t at = 0; at < layout_.headings.size(); ++at) {
      const auto& [name, unit] = layout_.headings[at];
      const bool is_label = name == "gpu" || name == "date" || name == "time";
      if (is_label || (unit.empty() && !import_.catalogue.mapping_for("nvidia_smi", name)))
        continue;
      targets_.emplace_back(at, import_.target_for("nvidia_smi", name, name, unit));
    }
  }

  std::string id_in(const std::vector<std::string_view>& cells) {
    for (const auto name : kIdColumns) {
      if (const auto at = layout_.position(name)) return std::string(cells[*at]);
    }
    import_.warn(input_.name() +
                 " has no index or uuid column; all its rows were taken for one GPU");
    return "0";
  }

  Result<Time> time_in(const std::vector<std::string_view>& cells, const std::string& id) {
    if (const auto at = layout_.position("timestamp")) return parse_time(cells[*at]);
    const auto date = layout_.position("date");
    const auto clock = layout_.position("time");
    if (date && clock && cells[*date].size() == 8) {
      const std::string_view day = cells[*date];
      return parse_time(fmt::format("{}-{}-{} {}", day.substr(0, 4), day.substr(4, 2),
                                    day.substr(6), cells[*clock]));
    }
    import_.warn(input_.name() + " has no dates and times; its rows were taken to be 1 s apart");
    Time& cursor = import_.undated_cursor(input_.name());
    if (!first_time_) first_time_ = cursor;
    const Time time = *first_time_ + std::chrono::seconds(rows_of_[id]++);
    cursor = std::max(cursor, time + std::chrono::seconds(1));
    return time;
  }

  Result<std::optional<double>> value_in(std::string_view cell, const std::string& unit) {
    if (cell == "Active" || cell == "Not Active") return cell == "Active" ? 100 : 0;
    if (cell.empty() || cell == "-" || cell == "N/A" || cell.starts_with('[')) return std::nullopt;
    if (cell.ends_with(unit)) cell = trim(cell.substr(0, cell.size() - unit.size()));
    return decimal_mark_.with_point(cell).and_then(parse_gauge);
  }

  Result<void> add_row(std::string_view line) {
    if (layout_.separator != kSpaces) {
      if (auto split = row_.split(line, layout_.separator); !split) return split;
    }
    const auto cells = layout_.separator == kSpaces ? words(line) : row_.cells();
    if (std::ranges::all_of(cells, &std::string_view::empty)) return {};
    if (cells.size() != layout_.headings.size()) {
      return because("expected {} cells, found {} in {}", layout_.headings.size(), cells.size(),
                     excerpt(line));
    }
    if (targets_.empty()) choose_columns();
    const std::string id = id_in(cells);
    const auto time = time_in(cells, id);
    if (!time) return tl::unexpected(time.error());
    // Two columns give the throttling: either one active is enough.
    std::map<std::string_view, std::optional<double>> values;
    for (const auto& [at, target] : targets_) {
      auto value = value_in(cells[at], layout_.headings[at].unit);
      if (!value && target.mapping)
        return because("{}: {}", layout_.headings[at].name, value.error());
      auto number = value.value_or(std::nullopt);
      if (number && target.unit == "°C" && (*number <= 0 || *number >= 150)) {
        import_.warn(fmt::format("{}: a failed sensor's {:g} °C was left out",
                                 layout_.headings[at].name, *number));
        number.reset();
      }
      values[target.name] = std::max(
          values[target.name], number ? std::optional(*number * target.factor) : std::nullopt);
      if (number) import_.samples.described[target.name] = {target.unit, Scope::gpu};
    }
    auto& gauges = import_.samples.nodes[import_.unnamed_node].gauges;
    for (const auto& [name, value] : values) {
      if (value || gauges.contains(name))
        entry(gauges, name)[id].readings.push_back({*time, value});
    }
    return {};
  }

  Input& input_;
  Import& import_;
  Layout layout_;
  std::vector<std::pair<std::size_t, Target>> targets_;
  CsvRow row_;
  DecimalMark decimal_mark_{','};
  std::optional<Time> first_time_;
  std::map<std::string, int> rows_of_;
};

}  // namespace

bool is_nvidia_smi_header(std::string_view line, const Catalogue& catalogue) {
  return as_header(line, catalogue).has_value();
}

void read_nvidia_smi_log(Input& input, Import& import) { LogReader(input, import).read(); }

}  // namespace jobwarden
