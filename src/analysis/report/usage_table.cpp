#include "analysis/report/usage_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "analysis/report/layout.hpp"

namespace jobwarden {
namespace {

using UsageFields = std::vector<std::pair<std::string_view, std::optional<double>>>;

std::optional<double> for_each_kwh(const UsageRow& row, const Tariff& tariff, double amount) {
  const auto kwh = row.total_kwh();
  return kwh ? std::optional(*kwh * tariff.pue.value_or(1) * amount) : std::nullopt;
}

std::string marked(const std::string& text, bool is_complete) {
  return text == "-" || is_complete ? text : text + kPartialMark;
}

std::string sum_cell(const PartialSum& sum, std::int64_t due) {
  return marked(format_figure(sum.value), sum.jobs >= due);
}

std::string percent_cell(const PartialSum& mean, std::int64_t due) {
  return marked(mean.value ? fmt::format("{:.0f}", *mean.value) : "-", mean.jobs >= due);
}

std::string energy_cell(std::optional<double> value, const UsageRow& row) {
  return marked(format_figure(value),
                row.cpu_kwh.jobs == row.jobs && row.gpu_kwh.jobs >= row.gpu_hours.jobs);
}

std::string wait_cell(std::optional<double> seconds) {
  return seconds ? format_duration(from_seconds(*seconds)) : "-";
}

std::string usage_table(const Usage& usage, const std::vector<UsageColumn>& columns) {
  std::vector<TableRow> rows(2, TableRow(usage.by.size()));
  std::ranges::transform(usage.by, rows.back().begin(), usage_heading);
  for (const UsageRow& row : usage.rows) {
    rows.emplace_back();
    for (const auto& label : row.labels) rows.back().push_back(label.value_or("-"));
  }
  if (usage.rows.size() > 1) rows.emplace_back(usage.by.size()).front() = "Total";
  for (const UsageColumn& column : columns) {
    rows[0].push_back(fmt::format("{} ", column.heading));
    rows[1].push_back(fmt::format("{} ", column.unit));
    for (std::size_t at = 2; at < rows.size(); ++at) {
      const std::string& cell = column.cells[at - 2];
      rows[at].push_back(cell.ends_with(kPartialMark) ? cell : cell + " ");
    }
  }
  return format_table(rows, std::string(usage.by.size(), 'l') + std::string(columns.size(), 'r'));
}

}  // namespace

UsageFields usage_fields(const UsageRow& row, const Tariff& tariff) {
  const auto count = [](std::int64_t jobs) { return static_cast<double>(jobs); };
  UsageFields fields{{"jobs", count(row.jobs)},
                     {"node_hours", row.node_hours.value},
                     {"gpu_hours", row.gpu_hours.value},
                     {"total_kwh", row.total_kwh()},
                     {"cpu_kwh", row.cpu_kwh.value},
                     {"gpu_kwh", row.gpu_kwh.value},
                     {"base_kwh", row.base_kwh.value},
                     {"cpu_percent", row.cpu_percent.value},
                     {"gpu_percent", row.gpu_percent.value},
                     {"jobs_with_findings", count(row.jobs_with_findings)},
                     {"jobs_with_node_hours", count(row.node_hours.jobs)},
                     {"jobs_with_gpu_hours", count(row.gpu_hours.jobs)},
                     {"jobs_with_cpu_kwh", count(row.cpu_kwh.jobs)},
                     {"jobs_with_gpu_kwh", count(row.gpu_kwh.jobs)},
                     {"jobs_with_cpu_percent", count(row.cpu_percent.jobs)},
                     {"jobs_with_gpu_percent", count(row.gpu_percent.jobs)},
                     {"core_hours", row.core_hours.value},
                     {"wasted_gpu_hours", row.wasted_gpu_hours.value},
                     {"memory_percent", row.memory_percent.value},
                     {"mean_wait_s", row.mean_wait_s.value},
                     {"max_wait_s", row.longest_wait_s},
                     {"jobs_with_core_hours", count(row.core_hours.jobs)},
                     {"jobs_with_memory_percent", count(row.memory_percent.jobs)},
                     {"jobs_with_wait", count(row.mean_wait_s.jobs)}};
  if (tariff.pue) fields.emplace_back("facility_kwh", for_each_kwh(row, tariff, 1));
  if (tariff.co2_g_per_kwh)
    fields.emplace_back("co2_kg", for_each_kwh(row, tariff, *tariff.co2_g_per_kwh / 1000));
  if (tariff.price_per_kwh)
    fields.emplace_back("cost", for_each_kwh(row, tariff, *tariff.price_per_kwh));
  return fields;
}

std::string usage_heading(UsageKey key) {
  constexpr auto kHeadings =
      name_values<UsageKey>("User", "Project", "Month", "Partition", "Cluster", "Node type");
  return std::string(kHeadings(key));
}

std::vector<UsageColumn> usage_columns(const Usage& usage) {
  using Row = const UsageRow&;
  std::vector<UsageColumn> columns;
  bool is_basic = true;
  const auto add = [&](std::string_view heading, std::string_view unit, std::string_view title,
                       const std::function<std::string(Row)>& cell) {
    UsageColumn column{heading, unit, title, {}, is_basic};
    for (Row row : usage.rows) column.cells.push_back(cell(row));
    column.cells.push_back(cell(usage.total));
    if (is_basic || column.cells.back() != "-") columns.push_back(std::move(column));
  };
  add("", "Jobs", "Jobs", [](Row row) { return std::to_string(row.jobs); });
  add("Node", "hours", "Node-hours", [](Row row) { return sum_cell(row.node_hours, row.jobs); });
  add("GPU", "hours", "GPU-hours", [](Row row) { return sum_cell(row.gpu_hours, 0); });
  add("kWh", "measured", "kWh measured",
      [](Row row) { return energy_cell(row.measured_kwh(), row); });
  add("kWh", "assumed", "", [](Row row) { return sum_cell(row.base_kwh, row.jobs); });
  add("CPUs", "% busy", "CPUs busy, %",
      [](Row row) { return percent_cell(row.cpu_percent, row.jobs); });
  add("GPUs", "% busy", "GPUs busy, %",
      [](Row row) { return percent_cell(row.gpu_percent, row.gpu_hours.jobs); });
  is_basic = false;
  add("Core", "hours", "", [](Row row) { return sum_cell(row.core_hours, row.jobs); });
  add("Wasted", "GPU-hours", "GPU-hours wasted",
      [](Row row) { return sum_cell(row.wasted_gpu_hours, row.gpu_hours.jobs); });
  add("Memory", "% used", "", [](Row row) { return percent_cell(row.memory_percent, row.jobs); });
  add("Mean", "wait", "", [](Row row) { return wait_cell(row.mean_wait_s.value); });
  add("Longest", "wait", "", [](Row row) { return wait_cell(row.longest_wait_s); });
  const auto add_priced = [&](std::string_view heading, std::string_view unit,
                              std::string_view title, double amount) {
    add(heading, unit, title,
        [&](Row row) { return energy_cell(for_each_kwh(row, usage.tariff, amount), row); });
  };
  if (usage.tariff.pue) add_priced("kWh", "with PUE", "", 1);
  if (const auto grams = usage.tariff.co2_g_per_kwh)
    add_priced("kg", "CO₂", "kg CO₂", *grams / 1000);
  if (const auto price = usage.tariff.price_per_kwh) add_priced("", "Cost", "Cost", *price);
  return columns;
}

std::string usage_text(const Usage& usage) {
  if (usage.rows.empty()) return "No jobs.\n";
  std::vector<UsageColumn> basic;
  std::vector<UsageColumn> further;
  bool is_partial = false;
  for (UsageColumn& column : usage_columns(usage)) {
    is_partial = is_partial || std::ranges::any_of(column.cells, [](const std::string& cell) {
                   return cell.ends_with(kPartialMark);
                 });
    (column.is_basic ? basic : further).push_back(std::move(column));
  }
  return usage_table(usage, basic) + (further.empty() ? "" : "\n" + usage_table(usage, further)) +
         (is_partial ? "\n* Leaves out jobs for which it is not known; --csv counts them.\n" : "");
}

std::string usage_csv(const Usage& usage) {
  std::string text;
  for (const UsageKey key : usage.by) text.append(usage_key_name(key)).append(",");
  for (const auto& [name, value] : usage_fields({}, usage.tariff)) text.append(name).append(",");
  text.back() = '\n';
  for (const UsageRow& row : usage.rows) {
    for (const auto& label : row.labels) text += csv_text(label.value_or("")) + ",";
    for (const auto& [name, value] : usage_fields(row, usage.tariff))
      text += csv_number(value) + ",";
    text.back() = '\n';
  }
  return text;
}

}  // namespace jobwarden
