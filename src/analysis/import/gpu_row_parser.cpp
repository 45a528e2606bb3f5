#include "analysis/import/gpu_row_parser.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/import/series_limits.hpp"
#include "base/core/units.hpp"

namespace jobwarden {
namespace {

constexpr auto kLabelColumns =
    std::to_array<std::string_view>({"gpu", "index", "date", "time", "timestamp"});
// What DCGM watches beside GPUs, and the first word of its second header line.
constexpr auto kOtherEntities = std::to_array<std::string_view>(
    {"id", "gpu-i", "gpu-ci", "vgpu", "switch", "link", "cpu", "core", "connectx"});

/// As in "61" and "240.50 W". NaN for anything else.
[[gnu::always_inline]] inline double plain_value_in(std::string_view cell, std::string_view unit,
                                                    const DecimalMark& mark) {
  const std::size_t size = cell.size();
  const double value = take_plain_level(cell, mark.is_point());
  if (cell.size() == size) return NAN;
  if (cell.empty()) return value;
  bool has_unit = cell.size() == unit.size() + 1 && cell.front() == ' ';
  for (std::size_t at = 0; has_unit && at < unit.size(); ++at) has_unit = cell[at + 1] == unit[at];
  return has_unit ? value : NAN;
}

}  // namespace

GpuRowParser::GpuRowParser(GpuLogHeader header)
    : header_(std::move(header)),
      node_(header_.position({"hostname", "host", "node"})),
      uuid_(header_.position({"uuid", "gpu_uuid", "serial", "gpu_serial"})),
      label_(header_.position({"index", "gpu", "pci.bus_id", "gpu_bus_id", "pci.bus"})),
      model_(header_.position({"name", "gpu_name"})),
      clock_(header_.position({"timestamp", "time"})),
      date_(header_.position({"date"})),
      decimal_mark_(header_.separator) {}

bool GpuRowParser::is_like(const GpuRowParser& other) const {
  return header_ == other.header_ && decimal_mark_ == other.decimal_mark_ &&
         has_columns() == other.has_columns() && row_.values.size() == other.row_.values.size();
}

void GpuRowParser::take_units(std::string_view line) {
  const auto units = words(trim(line).substr(1));
  if (header_.tool != GpuTool::dmon || units.size() != header_.headings.size() || has_columns())
    return;
  for (std::size_t at = 0; at < units.size(); ++at)
    header_.headings[at].unit = lower_case(units[at]) == "c" ? "°C" : units[at];
}

/// Columns without a unit are names, versions and serial numbers, unless they are mapped.
void GpuRowParser::choose_columns(Import& import, const std::string& file,
                                  std::vector<Target>& metrics) {
  if (header_.position({"pid"}))
    throw Failure("{} lists processes, not GPUs; use dmon or --query-gpu", file);
  for (std::size_t at = 0; at < header_.headings.size(); ++at) {
    const auto& [name, unit] = header_.headings[at];
    if (std::ranges::count(kLabelColumns, name) > 0 ||
        (unit.empty() && !import.catalogue.mapping_for(header_.mappings(), name)))
      continue;
    const Target target = import.target_for(header_.mappings(), name, name, unit);
    const std::size_t metric =
        std::ranges::find(metrics, target.name, &Target::name) - metrics.begin();
    if (metric == metrics.size()) metrics.push_back(target);
    columns_.push_back(
        {at, metric, target.factor, unit.empty() && target.mapping ? target.mapping->unit : unit,
         target.mapping.has_value(), target.unit == "°C", target.name == "gpu_thermal_throttle"});
    require_few_series({0, metrics.size(), 0}, file);
  }
  if (columns_.empty())
    throw Failure("{}: no column of this log has a unit or a [mapping.{}]", file,
                  header_.mappings());
  // So that power.draw comes before power.draw.average and power.draw.instant.
  std::ranges::sort(columns_, {}, [&](const Column& column) -> const std::string& {
    return header_.headings[column.at].name;
  });
  row_.values.resize(metrics.size());
}

Result<bool> GpuRowParser::split(std::string_view line) {
  if (header_.separator == ' ') {
    cells_.split_words(line);
  } else if (const auto split = cells_.split(line, header_.separator); !split) {
    return tl::unexpected(split.error());
  }
  if (cells_.is_blank()) return false;
  const auto& cells = cells_.cells();
  if (header_.tool == GpuTool::dcgm &&
      (std::ranges::count(kOtherEntities, lower_case(cells[0])) > 0 ||
       (cells.size() > 2 && cells[2] == "LINK")))
    return false;
  std::size_t count = cells.size();
  while (count > header_.headings.size() && cells[count - 1].empty()) --count;
  if (count == header_.headings.size()) return true;
  return because("expected {} cells, found {} in {}", header_.headings.size(), count,
                 excerpt(line));
}

Result<const GpuRowParser::Row*> GpuRowParser::parse() {
  if (const auto taken = take_values(); !taken) return tl::unexpected(taken.error());
  row_.node = cell(node_);
  if (node_ && row_.node.empty()) return because("expected a node in the row");
  row_.uuid = cell(uuid_);
  row_.label = cell(label_);
  if ((header_.tool == GpuTool::amd || header_.tool == GpuTool::dcgm) &&
      !parse_number<unsigned>(row_.label))
    return because("expected the GPU's number, found {}", excerpt(row_.label));
  row_.model = cell(model_);
  row_.time = time_text();
  row_.last_cell = cell(header_.headings.size() - 1);
  return &row_;
}

std::string_view GpuRowParser::time_text() {
  const std::string_view clock = cell(clock_);
  const auto colon = clock.substr(0, 3).find(':');
  if (colon == std::string_view::npos) return clock;
  joined_time_ = cell(date_);
  if (joined_time_.size() == 8 && parse_number<int>(joined_time_))
    joined_time_.insert(6, "-").insert(4, "-");
  return joined_time_.append(date_ ? " " : "").append(colon == 1 ? "0" : "").append(clock);
}

Result<double> GpuRowParser::value_in(std::string_view cell, const std::string& unit) {
  std::string_view digits = cell;
  while (!digits.empty() && (digits.back() < '0' || digits.back() > '9')) digits.remove_suffix(1);
  if (digits.empty() || cell.starts_with('[')) {
    const std::string lower = lower_case(cell);
    if (lower == "active" || lower == "not active") return lower == "active" ? 100 : 0;
    if (says_no_value(cell) || lower == "-" || lower == "err!" || cell.starts_with('[')) return NAN;
    return parse_gauge(cell);
  }
  std::string_view suffix = cell.substr(digits.size());
  while (suffix.starts_with(' ')) suffix.remove_prefix(1);
  const bool fits = suffix.empty() || suffix == unit || lower_case(suffix) == lower_case(unit) ||
                    unit_factor(trim(suffix), unit) == 1;
  if (!fits) return parse_gauge(cell);
  return decimal_mark_.with_point(digits).and_then(parse_gauge);
}

Result<void> GpuRowParser::take_values() {
  std::ranges::fill(row_.values, NAN);
  row_.warnings.clear();
  for (const Column& column : columns_) {
    const std::string& name = header_.headings[column.at].name;
    double number = plain_value_in(cells_.cells()[column.at], column.unit, decimal_mark_);
    if (std::isnan(number)) {
      const auto value = value_in(cell(column.at), column.unit);
      if (!value && column.is_mapped) return because("{}: {}", name, value.error().message);
      number = value.value_or(NAN);
    }
    if (column.is_celsius && (number <= 0 || number >= 150)) {
      row_.warnings.push_back(
          fmt::format("{}: a failed sensor's {:g} °C was left out", name, number));
      continue;
    }
    // Two columns give the throttling: either one active is enough.
    double& kept = row_.values[column.metric];
    if (std::isnan(kept) || (column.is_throttle && kept == 0 && number > 0))
      kept = number * column.factor;
  }
  return {};
}

}  // namespace jobwarden
