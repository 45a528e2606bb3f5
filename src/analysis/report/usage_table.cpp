#include "analysis/report/usage_table.hpp"

#include "analysis/report/layout.hpp"

namespace jobwarden {
namespace {

TableRow usage_cells(std::string key, const UsageRow& row) {
  const auto cell = [](std::optional<double> value, bool complete) {
    return format_figure(value) + (value && !complete ? "*" : " ");
  };
  const auto percent = [](const PartialSum& mean, std::int64_t due) {
    return mean.value ? fmt::format("{:.0f}{}", *mean.value, mean.jobs < due ? "*" : " ") : "- ";
  };
  const bool all_cpus = row.cpu_kwh.jobs == row.jobs;
  return {std::move(key),
          std::to_string(row.jobs),
          cell(row.node_hours.value, row.node_hours.jobs == row.jobs),
          cell(row.gpu_hours.value, true),
          cell(row.measured_kwh(), all_cpus && row.gpu_kwh.jobs >= row.gpu_hours.jobs),
          cell(row.base_kwh.value, all_cpus),
          percent(row.cpu_percent, row.jobs),
          percent(row.gpu_percent, row.gpu_hours.jobs)};
}

}  // namespace

std::vector<std::pair<std::string_view, std::optional<double>>> usage_fields(const UsageRow& row) {
  const auto count = [](std::int64_t jobs) { return static_cast<double>(jobs); };
  return {{"jobs", count(row.jobs)},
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
          {"jobs_with_gpu_percent", count(row.gpu_percent.jobs)}};
}

std::string usage_text(const Usage& usage) {
  if (usage.rows.empty()) return "No jobs.\n";
  std::string heading(usage_key_name(usage.by));
  heading.front() = static_cast<char>(heading.front() - 'a' + 'A');
  std::vector<TableRow> rows{
      {"", "", "Node ", "GPU ", "kWh ", "kWh ", "CPUs ", "GPUs "},
      {heading, "Jobs", "hours ", "hours ", "measured ", "assumed ", "% busy ", "% busy "}};
  for (const UsageRow& row : usage.rows) rows.push_back(usage_cells(row.key.value_or("-"), row));
  if (usage.rows.size() > 1) rows.push_back(usage_cells("Total", usage.total));
  bool partial = false;
  for (const TableRow& row : rows) {
    for (std::size_t at = 1; at < row.size(); ++at) partial = partial || row[at].ends_with('*');
  }
  return format_table(rows, "lrrrrrrr") +
         (partial ? "\n* Leaves out jobs for which it is not known; --csv counts them.\n" : "");
}

std::string usage_csv(const Usage& usage) {
  std::string text(usage_key_name(usage.by));
  for (const auto& [name, value] : usage_fields({})) text.append(",").append(name);
  for (const UsageRow& row : usage.rows) {
    text += "\n" + csv_text(row.key.value_or(""));
    for (const auto& [name, value] : usage_fields(row)) text += "," + csv_number(value);
  }
  return text + "\n";
}

}  // namespace jobwarden
