#include "formats/nvidia_smi_log.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "core/text.hpp"
#include "core/units.hpp"
#include "formats/csv_row.hpp"
#include "formats/numbers.hpp"
#include "formats/nvidia_smi_header.hpp"

namespace jobwarden {
namespace {

using CellViews = std::vector<std::string_view>;

constexpr auto kLabelColumns =
    std::to_array<std::string_view>({"gpu", "index", "date", "time", "timestamp"});
constexpr auto kNoValue = std::to_array<std::string_view>({"", "-", "n/a", "nan", "err!"});

bool starts_with_letter(std::string_view text) {
  return !text.empty() && std::isalpha(static_cast<unsigned char>(text.front())) != 0;
}

/// What the driver says in place of a row, as "Unable to determine the device handle for GPU0".
bool is_driver_message(std::string_view line) {
  return words(line).size() >= 3 && line.find('\t') == std::string_view::npos &&
         std::ranges::all_of(std::string_view(",;"), [&](char separator) {
           return std::ranges::all_of(split(line, separator),
                                      [](auto cell) { return starts_with_letter(trim(cell)); });
         });
}

/// Gives times to rows that have none, or only a time of day.
class RowClock {
 public:
  explicit RowClock(Undated& undated) : undated_(undated) {}

  Time next_row_of(const std::string& gpu) {
    const std::chrono::seconds offset(rows_of_[gpu]++);
    undated_.length = std::max<Duration>(undated_.length, offset + std::chrono::seconds(1));
    return Time(offset);
  }

  Result<Time> at(const std::string& time_of_day) {
    constexpr std::chrono::hours kDay(24);
    const auto time = parse_time(fmt::format("1970-01-01T{}Z", time_of_day));
    if (!time) return because("expected a time of day, found {}", excerpt(time_of_day));
    if (undated_.time_of_day.empty()) {
      undated_.time_of_day = time_of_day;
      first_ = previous_ = *time;
    }
    if (*time < previous_ - kDay / 2) midnights_ += kDay;
    if (*time > previous_ + kDay - std::chrono::minutes(1)) midnights_ -= kDay;  // A late row.
    previous_ = *time;
    return Time(*time - first_ + midnights_);
  }

 private:
  Undated& undated_;
  std::map<std::string, int> rows_of_;
  Time first_;
  Time previous_;
  Duration midnights_{};
};

class LogReader {
 public:
  LogReader(Input& input, Import& import) : input_(input), import_(import) {}

  void read() && {
    while (const auto line = input_.next_line()) {
      if (auto header = NvidiaSmiHeader::parse(*line, import_.catalogue)) {
        header_ = *std::move(header);
        targets_.clear();
        decimal_mark_ = DecimalMark(header_.separator);
      } else if (trim(*line).starts_with('#')) {
        take_units(*line);
      } else if (!header_.headings.empty()) {
        if (const auto added = add_row(*line); !added) refuse(*line, added.error());
      }
    }
    if (!undated_.nodes.empty()) import_.undated.push_back(std::move(undated_));
  }

 private:
  void refuse(std::string_view line, const std::string& reason) {
    if (is_driver_message(line)) {
      if (messages_.emplace(line).second)
        import_.warn(
            fmt::format("{}: {} is no row and was skipped", input_.where(), excerpt(line)));
    } else if (input_.line_was_cut()) {
      import_.warn(input_.cut_line_warning(line));
    } else {
      throw Failure("{}: {}", input_.where(), reason);
    }
  }

  /// dmon's second header line.
  void take_units(std::string_view line) {
    const auto units = words(trim(line).substr(1));
    if (!header_.of_dmon() || units.size() != header_.headings.size() || !targets_.empty()) return;
    for (std::size_t at = 0; at < units.size(); ++at)
      header_.headings[at].unit = lower_case(units[at]) == "c" ? "°C" : units[at];
  }

  /// Columns without a unit are names, versions and serial numbers, unless they are mapped.
  void choose_columns() {
    if (header_.position({"pid"}))
      throw Failure("{} lists processes, not GPUs; use dmon or --query-gpu", input_.name());
    for (std::size_t at = 0; at < header_.headings.size(); ++at) {
      const auto& [name, unit] = header_.headings[at];
      if (std::ranges::count(kLabelColumns, name) == 0 &&
          (!unit.empty() || import_.catalogue.mapping_for("nvidia_smi", name)))
        targets_.emplace_back(at, import_.target_for("nvidia_smi", name, name, unit));
    }
    if (targets_.empty()) {
      throw Failure("{}: no column of this nvidia-smi log has a unit or a [mapping.nvidia_smi]",
                    input_.name());
    }
    // So that power.draw comes before power.draw.average and power.draw.instant.
    std::ranges::sort(targets_, {}, [&](const auto& column) -> const std::string& {
      return header_.headings[column.first].name;
    });
  }

  std::string id_in(const CellViews& cells) {
    if (const auto at = header_.position(
            {"index", "gpu", "uuid", "gpu_uuid", "pci.bus_id", "gpu_bus_id", "serial"}))
      return std::string(cells[*at]);
    import_.warn(input_.name() +
                 " has no index or uuid column; all its rows were taken for one GPU");
    return "0";
  }

  /// As much of the date and time as the row has.
  std::string time_text(const CellViews& cells) const {
    const auto clock = header_.position({"timestamp", "time"});
    if (!clock) return "";
    std::string text(cells[*clock]);
    if (text.find(':') == 1) text.insert(0, "0");
    const auto date = header_.position({"date"});
    if (!date || text.find(':') != 2) return text;
    std::string day(cells[*date]);
    if (day.size() == 8 && parse_number<int>(day)) day.insert(6, "-").insert(4, "-");
    return fmt::format("{} {}", day, text);
  }

  /// The row's time, and the nodes that it belongs with.
  Result<std::pair<Time, ByName<NodeSamples>*>> time_in(const CellViews& cells,
                                                        const std::string& gpu) {
    if (!header_.position({"timestamp", "time"})) {
      import_.warn(input_.name() + " has no times; its rows were taken to be 1 s apart");
      return std::pair(clock_.next_row_of(gpu), &undated_.nodes);
    }
    const std::string text = time_text(cells);
    const bool dated = text.find(':') != 2;
    const auto time = dated ? parse_time(text) : clock_.at(text);
    if (!time) return tl::unexpected(time.error());
    if (dated) import_.times.add(*time, text, input_);
    return std::pair(*time, dated ? &import_.samples.nodes : &undated_.nodes);
  }

  Result<std::optional<double>> value_in(std::string_view cell, const std::string& unit) {
    const std::string lower = lower_case(cell);
    if (lower == "active" || lower == "not active") return lower == "active" ? 100 : 0;
    if (std::ranges::count(kNoValue, lower) > 0 || cell.starts_with('[')) return std::nullopt;
    const auto digits = cell.substr(0, cell.find_last_of("0123456789") + 1);
    const auto suffix = trim(cell.substr(digits.size()));
    if (!digits.empty() &&
        (lower_case(suffix) == lower_case(unit) || unit_factor(suffix, unit) == 1))
      cell = digits;
    return decimal_mark_.with_point(cell).and_then(parse_gauge);
  }

  Result<ByName<std::optional<double>>> values_in(const CellViews& cells) {
    ByName<std::optional<double>> values;
    for (const auto& [at, target] : targets_) {
      const auto& [name, unit] = header_.headings[at];
      auto value =
          value_in(cells[at], unit.empty() && target.mapping ? target.mapping->unit : unit);
      if (!value && target.mapping) return because("{}: {}", name, value.error());
      auto number = value.value_or(std::nullopt);
      if (number && target.unit == "°C" && (*number <= 0 || *number >= 150)) {
        import_.warn(fmt::format("{}: a failed sensor's {:g} °C was left out", name, *number));
        number.reset();
      }
      auto& kept = values[target.name];
      if (!number) continue;
      import_.samples.described[target.name] = {target.unit, Scope::gpu};
      // Two columns give the throttling: either one active is enough.
      if (!kept || (target.name == "gpu_thermal_throttle" && *kept == 0))
        kept = *number * target.factor;
    }
    return values;
  }

  /// Without its last digits a number is still a number. A unit or a word shows that it is whole.
  Result<void> check_row_end(std::string_view last, const std::string& gpu) {
    const std::size_t before = std::exchange(last_cell_size_[gpu], last.size());
    if (!input_.line_was_cut() ||
        (!last.empty() && last.find_last_of("0123456789.,:") + 1 != last.size()))
      return {};
    if (last.size() < before || last.empty()) return because("the row is cut short");
    import_.warn(fmt::format("{}: the last line has no line end, so its {} may be cut short",
                             input_.where(), excerpt(last)));
    return {};
  }

  Result<void> add_row(std::string_view line) {
    if (!header_.of_dmon()) {
      if (auto split = row_.split(line, header_.separator); !split) return split;
    }
    auto cells = header_.of_dmon() ? words(line) : row_.cells();
    if (std::ranges::all_of(cells, &std::string_view::empty)) return {};
    while (cells.size() > header_.headings.size() && cells.back().empty()) cells.pop_back();
    if (cells.size() != header_.headings.size()) {
      return because("expected {} cells, found {} in {}", header_.headings.size(), cells.size(),
                     excerpt(line));
    }
    if (targets_.empty()) choose_columns();
    const auto values = values_in(cells);
    if (!values) return tl::unexpected(values.error());
    const auto node_at = header_.node_position();
    const std::string node = node_at ? std::string(cells[*node_at]) : import_.unnamed_node;
    if (node.empty()) return because("expected a node in {}", excerpt(line));
    const std::string id = id_in(cells);
    const std::string gpu = fmt::format("{} {}", node, id);
    if (auto whole = check_row_end(cells.back(), gpu); !whole) return whole;
    const auto placed = time_in(cells, gpu);
    if (!placed) return tl::unexpected(placed.error());
    auto& gauges = (*placed->second)[node].gauges;
    for (const auto& [name, value] : *values) {
      if (value || gauges.contains(name))
        gauges[name][id].readings.push_back({placed->first, value});
    }
    return {};
  }

  Input& input_;
  Import& import_;
  NvidiaSmiHeader header_;
  std::vector<std::pair<std::size_t, Target>> targets_;
  CsvRow row_;
  DecimalMark decimal_mark_{','};
  Undated undated_{input_.name(), "nvidia_smi"};
  RowClock clock_{undated_};
  std::map<std::string, std::size_t> last_cell_size_;
  std::set<std::string> messages_;
};

}  // namespace

void read_nvidia_smi_log(Input& input, Import& import) { LogReader(input, import).read(); }

}  // namespace jobwarden
