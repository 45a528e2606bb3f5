#include "storage/store/report_rows.hpp"

#include <map>

#include "base/core/text.hpp"
#include "model/job/pauses.hpp"
#include "model/spool/plot_encoding.hpp"
#include "storage/store/job_query.hpp"
#include "storage/store/tag_cell.hpp"

namespace jobwarden {
namespace {

constexpr std::string_view kJobColumns =
    "cluster, job_id, user_name, project, start_ns, end_ns, state, exit_code, cpu_j, gpu_j, base_j,"
    " guard_active, guard_simulated, pause_events, paused_ns, job_name, command,"
    " unacknowledged_kills, pause_c, resume_c, critical_c, nodes_held, gpu_count, shared,"
    " cpu_percent, gpu_percent, rules_checked, run, part_of, gpu_uuids, saving_ns,"
    " restarting_ns, base_stated, cause_kind, cause_text, cause_message, checkpoint_ns,"
    " checkpoint_path, retries, requeues, cappings, unsaved_ns, tags, steps, steps_done, "
    "steps_per_s, tokens, tokens_done, tokens_per_s, last_loss,"
    " scheduler, partition_name, submit_ns, granted_ns, asked_nodes, asked_cpus, asked_gpus,"
    " asked_bytes, asked_ns, cpu_count, node_type, peak_cpus, peak_gpus, peak_bytes,"
    " peak_node_bytes, figures_from_ns";

template <class Enum, std::size_t Count>
Enum known(const EnumNames<Enum, Count>& names, const std::string& name) {
  if (const auto value = names.parse(name)) return *value;
  throw Failure("the store holds '{}', which this version does not know", name);
}

/// Inserts a row for each item: the job's key, the item's position, and what `cells` gives.
template <class Items, class Cells>
void insert_list(SqlConnection& database, std::string_view table, std::int64_t key,
                 const Items& items, Cells cells) {
  std::vector<SqlRow> rows;
  for (const auto& item : items) {
    SqlRow row = sql_row(key, rows.size());
    for (SqlValue& cell : cells(item)) row.push_back(std::move(cell));
    rows.push_back(std::move(row));
  }
  database.insert(table, rows);
}

SqlRow finding_cells(const Finding& finding) {
  std::string evidence;
  for (const auto& [name, value] : finding.evidence)
    evidence += fmt::format("{} {}\n", value, name);
  std::string where;
  for (const auto& name : finding.where) where += name + "\n";
  return sql_row(finding.rule, severity_name(finding.severity), finding.message, finding.action,
                 evidence, where);
}

std::string cappings_cell(const std::vector<PowerCapping>& cappings) {
  std::string lines;
  for (const auto& [gpu, node, time, usual_w, lowest_w, mean_w] : cappings) {
    lines += fmt::format("{} {} {} {} {} {}\n", time.count(), usual_w, lowest_w, mean_w,
                         printable(gpu), printable(node.value_or("")));
  }
  return lines;
}

std::vector<PowerCapping> cappings_in(std::string_view cell) {
  std::vector<PowerCapping> cappings;
  for (const auto line : ended_lines(cell)) {
    const auto word = words(line);
    if (word.size() < 5) continue;
    const auto watts = [&](std::size_t at) { return parse_number<double>(word[at]).value_or(0); };
    cappings.push_back(
        {std::string(word[4]), word.size() > 5 ? std::optional<std::string>(word[5]) : std::nullopt,
         Duration(parse_number<std::int64_t>(word[0]).value_or(0)), watts(1), watts(2), watts(3)});
  }
  return cappings;
}

/// A job's cause and last checkpoint as columns.
struct FateCells {
  std::optional<std::string> kind;
  std::optional<std::string> text;
  std::optional<std::string> message;
  std::optional<Time> saved_at;
  std::optional<std::string> path;
  std::optional<Duration> unsaved;

  static FateCells of(const Fate& fate) {
    FateCells cells;
    if (const auto& cause = fate.cause)
      cells = {std::string(cause_name(cause->kind)), cause->text, cause->message};
    if (const auto& saved = fate.last_checkpoint) {
      cells.saved_at = saved->time;
      cells.path = saved->path;
      cells.unsaved = saved->work_after;
    }
    return cells;
  }

  void put_into(Fate& fate) const {
    if (kind) fate.cause = {known(cause_name, *kind), text.value_or(""), message};
    if (saved_at) fate.last_checkpoint = {*saved_at, path, unsaved};
  }
};

/// With `key`, the row gets that one.
std::int64_t insert_job_row(SqlConnection& database, const JobReport& report,
                            std::optional<std::int64_t> scheduled_key,
                            std::optional<std::int64_t> key) {
  const Job& job = report.job;
  const GuardHistory& guard = report.guard;
  const auto& [cpu_j, gpu_j, base_j, base_is_stated] = report.energy;
  const Allocation& held = report.allocation;
  const FateCells fate = FateCells::of(job.fate);
  const auto& [steps, tokens, loss] = job.fate.progress;
  const Request& asked = job.request;
  const PeakUse& peak = report.peak_use;
  const auto doing = held_as(job, guard);
  std::string rules;
  for (const Finding& finding : report.findings) rules += finding.rule + " ";
  SqlRow row = sql_row(
      job.cluster, job.id, job.user, job.project, job.span.start, job.span.end,
      state_name(job.state), job.exit_code, cpu_j, gpu_j, base_j, guard.active, guard.simulated,
      guard.total_pause_events, guard.total_paused, job.name, job.command,
      guard.unacknowledged_kills, guard.pause_c, guard.resume_c, guard.critical_c, held.nodes,
      held.gpus, held.shared, report.efficiency.cpu_percent, report.efficiency.gpu_percent,
      report.rules_checked, job.run, job.part_of, join(held.gpu_uuids, " "), guard.total_saving,
      guard.total_restarting, base_is_stated, fate.kind, fate.text, fate.message, fate.saved_at,
      fate.path, job.fate.retries, job.fate.requeues, cappings_cell(guard.cappings), fate.unsaved,
      tags_cell(job.tags), steps.highest, steps.done, steps.per_second, tokens.highest, tokens.done,
      tokens.per_second, loss, scheduler_name(asked.scheduler), asked.partition, asked.submitted,
      asked.granted, asked.nodes, asked.cpus, asked.gpus, asked.memory_bytes, asked.time, held.cpus,
      held.node_type, peak.cpus, peak.gpus, peak.memory_bytes, peak.node_memory_bytes,
      report.figures_from, doing ? std::optional(doing_name(*doing)) : std::nullopt, scheduled_key,
      job.nodes.size(), report.findings.size(), trim(rules));
  if (key) row.emplace_back(*key);
  std::string values = "$1";
  for (std::size_t number = 2; number <= row.size(); ++number)
    values += fmt::format(", ${}", number);
  return database.add_row(
      fmt::format(
          "INSERT INTO job ({}, held_as, scheduled_key, node_count, finding_count, finding_rules{})"
          " VALUES ({})",
          kJobColumns, key ? ", job_key" : "", values),
      row, "job_key");
}

/// Reads the reports of several jobs with one statement for each table.
class ReportLoader {
 public:
  ReportLoader(SqlConnection& database, std::span<const std::int64_t> keys)
      : database_(database), chosen_(key_is_among(keys)) {}

  std::map<std::int64_t, JobReport> load(Detail detail) && {
    load_jobs();
    load_texts("job_node", "node", [](JobReport& report) -> auto& { return report.job.nodes; });
    load_texts("job_warning", "message",
               [](JobReport& report) -> auto& { return report.warnings; });
    load_metrics();
    load_reasons();
    load_events();
    load_findings();
    load_devices();
    if (detail == Detail::with_plots) load_plots();
    return std::move(reports_);
  }

 private:
  SqlRows select(std::string_view table, std::string_view columns,
                 std::string_view order = "job_key, position") {
    return database_.query(fmt::format("SELECT job_key, {} FROM {} WHERE {} ORDER BY {}", columns,
                                       table, chosen_, order));
  }

  void load_jobs() {
    auto rows = select("job", kJobColumns, "job_key");
    for (std::size_t row = 0; row < rows.count(); ++row) {
      JobReport report;
      Job& job = report.job;
      GuardHistory& guard = report.guard;
      Energy& energy = report.energy;
      Allocation& held = report.allocation;
      std::string state;
      std::string uuids;
      FateCells fate;
      std::string cappings;
      std::string tags;
      std::string scheduler;
      Request& asked = job.request;
      PeakUse& peak = report.peak_use;
      auto& [steps, tokens, loss] = job.fate.progress;
      rows.next(key_, job.cluster, job.id, job.user, job.project, job.span.start, job.span.end,
                state, job.exit_code, energy.cpu_j, energy.gpu_j, energy.base_j, guard.active,
                guard.simulated, guard.total_pause_events, guard.total_paused, job.name,
                job.command, guard.unacknowledged_kills, guard.pause_c, guard.resume_c,
                guard.critical_c, held.nodes, held.gpus, held.shared, report.efficiency.cpu_percent,
                report.efficiency.gpu_percent, report.rules_checked, job.run, job.part_of, uuids,
                guard.total_saving, guard.total_restarting, energy.base_is_stated, fate.kind,
                fate.text, fate.message, fate.saved_at, fate.path, job.fate.retries,
                job.fate.requeues, cappings, fate.unsaved, tags, steps.highest, steps.done,
                steps.per_second, tokens.highest, tokens.done, tokens.per_second, loss, scheduler,
                asked.partition, asked.submitted, asked.granted, asked.nodes, asked.cpus,
                asked.gpus, asked.memory_bytes, asked.time, held.cpus, held.node_type, peak.cpus,
                peak.gpus, peak.memory_bytes, peak.node_memory_bytes, report.figures_from);
      asked.scheduler = known(scheduler_name, scheduler);
      job.tags = tags_in(tags);
      fate.put_into(job.fate);
      guard.cappings = cappings_in(cappings);
      job.state = known(state_name, state);
      for (const auto uuid : words(uuids)) held.gpu_uuids.emplace_back(uuid);
      reports_[key_] = std::move(report);
    }
  }

  void load_texts(std::string_view table, std::string_view column, const auto& list_of) {
    auto rows = select(table, column);
    for (std::string text; rows.next(key_, text);) list_of(current()).push_back(text);
  }

  void load_metrics() {
    auto rows = select("metric_summary",
                       "metric, unit, json_unit, scope, series, median_avg, median_stddev,"
                       " min_p10, max_p90, mean, coverage, bucket_s, max");
    MetricSummary metric;
    Statistics& figures = metric.statistics;
    std::string scope;
    while (rows.next(key_, metric.name, metric.unit, metric.json_unit, scope, metric.series,
                     figures.median_avg, figures.median_stddev, figures.min_p10, figures.max_p90,
                     figures.mean, metric.coverage, metric.bucket_s, metric.highest)) {
      metric.scope = known(scope_name, scope);
      current().metrics.push_back(metric);
    }
  }

  void load_reasons() {
    auto rows = select("unavailable_metric", "metric, reason", "job_key");
    for (std::string metric, reason; rows.next(key_, metric, reason);)
      current().unavailable[metric] = reason;
  }

  void load_events() {
    auto rows =
        select("guard_event", "time_ns, kind, temp_c, node, gpu, sensor, threshold_c, fault");
    GuardEvent event;
    std::string kind;
    std::optional<int> fault;
    while (rows.next(key_, event.time, kind, event.temp_c, event.node, event.gpu, event.sensor,
                     event.threshold_c, fault)) {
      event.fault = fault ? std::optional(GpuFault{*fault}) : std::nullopt;
      event.kind = known(event_name, kind);
      current().guard.events.push_back(event);
    }
  }

  void load_findings() {
    auto rows = select("job_finding", "rule, severity, message, action, evidence, concerned");
    for (std::size_t row = 0; row < rows.count(); ++row) {
      Finding finding;
      std::string severity;
      std::string evidence;
      std::string where;
      rows.next(key_, finding.rule, severity, finding.message, finding.action, evidence, where);
      finding.severity = known(severity_name, severity);
      for (const auto line : ended_lines(evidence)) {
        const std::size_t space = line.find(' ');
        if (const auto value = parse_number<double>(line.substr(0, space)))
          finding.evidence.emplace(line.substr(space + 1), *value);
      }
      for (const auto name : ended_lines(where)) finding.where.emplace_back(name);
      current().findings.push_back(std::move(finding));
    }
  }

  void load_devices() {
    auto rows = select("job_device", "node, gpu, heat_c, clock_mhz, pace, faults");
    for (Device one;
         rows.next(key_, one.node, one.gpu, one.heat_c, one.clock_mhz, one.pace, one.faults);)
      current().devices.push_back(one);
  }

  void load_plots() {
    auto rows = select("job_plots", "plots", "job_key");
    for (Blob blob; rows.next(key_, blob);) {
      if (auto plots = decode_plots(blob.bytes)) {
        current().plots = *std::move(plots);
      } else {
        current().warnings.push_back("the stored plots cannot be shown: " + plots.error().message);
      }
    }
  }

  JobReport& current() { return reports_[key_]; }

  SqlConnection& database_;
  std::string chosen_;
  std::int64_t key_ = 0;  // Of the row that was read last.
  std::map<std::int64_t, JobReport> reports_;
};

}  // namespace

void insert_report(SqlConnection& database, const JobReport& report,
                   std::optional<std::int64_t> scheduled_key, std::optional<std::int64_t> old_key) {
  const std::int64_t key = insert_job_row(database, report, scheduled_key, old_key);
  insert_list(database, "job_node", key, report.job.nodes, sql_row<std::string>);
  insert_list(database, "job_warning", key, report.warnings, sql_row<std::string>);
  insert_list(database, "metric_summary", key, report.metrics, [](const MetricSummary& metric) {
    const Statistics& figures = metric.statistics;
    return sql_row(metric.name, metric.unit, metric.json_unit, scope_name(metric.scope),
                   metric.series, figures.median_avg, figures.median_stddev, figures.min_p10,
                   figures.max_p90, figures.mean, metric.coverage, metric.bucket_s, metric.highest);
  });
  insert_list(database, "guard_event", key, report.guard.events, [](const GuardEvent& event) {
    return sql_row(event.time, event_name(event.kind), event.temp_c, event.node, event.gpu,
                   event.sensor, event.threshold_c,
                   event.fault ? std::optional(event.fault->code) : std::nullopt);
  });
  std::vector<SqlRow> reasons;
  reasons.reserve(report.unavailable.size());
  for (const auto& [metric, reason] : report.unavailable)
    reasons.push_back(sql_row(key, metric, reason));
  database.insert("unavailable_metric", reasons);
  insert_list(database, "job_finding", key, report.findings, finding_cells);
  insert_list(database, "job_device", key, report.devices, [](const Device& one) {
    return sql_row(one.node, one.gpu, one.heat_c, one.clock_mhz, one.pace, one.faults);
  });
  if (report.plots != Plots())
    database.insert("job_plots", {sql_row(key, Blob{encode_plots(report.plots)})});
}

std::map<std::int64_t, JobReport> load_reports(SqlConnection& database,
                                               std::span<const std::int64_t> keys, Detail detail) {
  return ReportLoader(database, keys).load(detail);
}

JobReport load_report(SqlConnection& database, std::int64_t job_key, Detail detail) {
  return std::move(load_reports(database, {&job_key, 1}, detail)[job_key]);
}

}  // namespace jobwarden
