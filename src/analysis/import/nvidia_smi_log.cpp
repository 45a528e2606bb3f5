#include "analysis/import/nvidia_smi_log.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>

#include "analysis/import/date_lines.hpp"
#include "analysis/import/nvidia_smi_header.hpp"
#include "analysis/import/series_limits.hpp"
#include "analysis/input/csv_row.hpp"
#include "analysis/input/numbers.hpp"
#include "base/calendar/parse_time.hpp"
#include "base/core/text.hpp"
#include "base/core/units.hpp"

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

/// Counts times of day from the first, across midnights.
class RowClock {
 public:
  Result<Time> at(const std::string& time_of_day) {
    constexpr std::chrono::hours kDay(24);
    const auto time = parse_time(fmt::format("1970-01-01T{}Z", time_of_day), TimeZone::utc());
    if (!time) return because("expected a time of day, found {}", excerpt(time_of_day));
    if (origin_.empty()) {
      origin_ = time_of_day;
      first_ = previous_ = *time;
    }
    if (*time < previous_ - kDay / 2) midnights_ += kDay;
    if (*time > previous_ + kDay - std::chrono::minutes(1)) midnights_ -= kDay;  // A late row.
    previous_ = *time;
    return Time(*time - first_ + midnights_);
  }

  const std::string& origin() const { return origin_; }

 private:
  std::string origin_;
  Time first_;
  Time previous_;
  Duration midnights_{};
};

/// Rows that came from the same kind of logger on the same node, as far as they say.
struct RowSource {
  std::string node;
  bool of_dmon = false;
  LogClock clock = LogClock::dated;

  auto operator<=>(const RowSource&) const = default;
};

class LogReader {
 public:
  LogReader(Input& input, Import& import) : input_(input), import_(import) {}

  std::vector<GpuLog> read() && {
    while (const auto line = input_.next_line()) {
      if (auto header = NvidiaSmiHeader::parse(*line, import_.catalogue)) {
        header_ = *std::move(header);
        targets_.clear();
        decimal_mark_ = DecimalMark(header_.separator);
        ++block_;
      } else if (trim(*line).starts_with('#')) {
        take_units(*line);
      } else if (header_.headings.empty()) {
        dates_.take(*line, input_, import_.zone);
      } else if (const auto added = add_row(*line); !added) {
        if (dates_.take(*line, input_, import_.zone))
          ++block_;
        else
          refuse(*line, added.error().message);
      }
    }
    std::vector<GpuLog> logs;
    for (auto& [source, cards] : cards_) {
      GpuLog log{input_.name(), source.node, source.of_dmon, source.clock, clock_.origin()};
      if (log.clock == LogClock::none && dates_.give_times(cards, log.file, import_.times))
        log.clock = LogClock::dated;
      std::ranges::move(logs_of_hosts(log, std::move(cards), import_), std::back_inserter(logs));
    }
    return logs;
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

  std::string cell_in(const CellViews& cells, std::initializer_list<std::string_view> names) const {
    const auto at = header_.position(names);
    return at ? std::string(cells[*at]) : "";
  }

  /// What the row says of its card; no readings.
  GpuRows card_in(const CellViews& cells) const {
    GpuRows card{cell_in(cells, {"uuid", "gpu_uuid", "serial", "gpu_serial"}),
                 cell_in(cells, {"index", "gpu", "pci.bus_id", "gpu_bus_id", "pci.bus"})};
    if (!is_unique_id(card.uuid)) card.uuid.clear();
    if (card.label.empty()) card.label = card.uuid;
    return card;
  }

  std::uint32_t model_in(const CellViews& cells) {
    return models_.try_emplace(cell_in(cells, {"name", "gpu_name"}), models_.size()).first->second;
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

  Result<std::pair<Time, LogClock>> time_in(const CellViews& cells) {
    if (!header_.position({"timestamp", "time"})) return std::pair(Time(), LogClock::none);
    const std::string text = time_text(cells);
    const bool dated = text.find(':') != 2;
    const auto time = dated ? parse_time(text, import_.zone) : clock_.at(text);
    if (!time) return tl::unexpected(time.error());
    if (dated) import_.times.add(*time, text, input_);
    return std::pair(*time, dated ? LogClock::dated : LogClock::time_of_day);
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

  /// NaN is a missing reading.
  Result<ByName<double>> values_in(const CellViews& cells) {
    ByName<double> values;
    for (const auto& [at, target] : targets_) {
      const auto& [name, unit] = header_.headings[at];
      auto value =
          value_in(cells[at], unit.empty() && target.mapping ? target.mapping->unit : unit);
      if (!value && target.mapping) return because("{}: {}", name, value.error().message);
      auto number = value.value_or(std::nullopt);
      if (number && target.unit == "°C" && (*number <= 0 || *number >= 150)) {
        import_.warn(fmt::format("{}: a failed sensor's {:g} °C was left out", name, *number));
        number.reset();
      }
      double& kept = values.try_emplace(target.name, NAN).first->second;
      if (!number) continue;
      import_.samples.described[target.name] = {target.unit, Scope::gpu};
      // Two columns give the throttling: either one active is enough.
      if (std::isnan(kept) || (target.name == "gpu_thermal_throttle" && kept == 0))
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
    const std::string node = node_at ? std::string(cells[*node_at]) : "";
    if (node_at && node.empty()) return because("expected a node in {}", excerpt(line));
    GpuRows card = card_in(cells);
    if (auto whole = check_row_end(cells.back(), fmt::format("{} {}", node, card.label)); !whole)
      return whole;
    const auto time = time_in(cells);
    if (!time) return tl::unexpected(time.error());
    const RowSource source{node, header_.of_dmon(), time->second};
    const std::uint32_t model = model_in(cells);
    auto& cards = cards_[source];
    const auto [known, is_new] = positions_.try_emplace(
        {source, card.uuid, card.label, card.label.empty() || !card.uuid.empty() ? 0 : model},
        cards.size());
    if (is_new) cards.push_back(std::move(card));
    require_few_series({cards_.size(), 0, cards.size()}, input_.name());
    cards[known->second].add({time->first, input_.line_number(), block_, dates_.count(), model},
                             *values);
    return {};
  }

  Input& input_;
  Import& import_;
  NvidiaSmiHeader header_;
  std::vector<std::pair<std::size_t, Target>> targets_;
  CsvRow row_;
  DecimalMark decimal_mark_{','};
  RowClock clock_;
  DateLines dates_;
  std::uint32_t block_ = 0;
  ByName<std::uint32_t> models_;
  std::map<RowSource, std::vector<GpuRows>> cards_;
  // Among the source's cards, by UUID, label and model.
  std::map<std::tuple<RowSource, std::string, std::string, std::uint32_t>, std::size_t> positions_;
  std::map<std::string, std::size_t> last_cell_size_;
  std::set<std::string> messages_;
};

}  // namespace

std::vector<GpuLog> read_nvidia_smi_log(Input& input, Import& import) {
  return LogReader(input, import).read();
}

}  // namespace jobwarden
