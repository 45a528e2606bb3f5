#include "analysis/report/chart_data.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "analysis/report/event_tables.hpp"
#include "analysis/report/layout.hpp"
#include "analysis/report/phrases.hpp"
#include "base/calendar/parse_time.hpp"
#include "base/core/text.hpp"
#include "model/job/pauses.hpp"

namespace jobwarden {
namespace {

using ChartJson = nlohmann::json;

constexpr std::size_t kMostMarks = 2000;
constexpr std::size_t kWidestLabel = 80;
constexpr std::size_t kWidestMember = 300;  // A host's name and a GPU's; the page shortens it.

/// With the three digits that the page shows.
ChartJson cells_json(const Cells& cells, double factor) {
  ChartJson values = ChartJson::array();
  for (const float cell : cells) {
    const auto brief = parse_number<double>(fmt::format("{:.3g}", cell * factor));
    values.push_back(brief && std::isfinite(*brief) ? ChartJson(*brief) : ChartJson());
  }
  return values;
}

ChartJson rows_json(const std::vector<PlotRow>& rows, double factor) {
  ChartJson all = ChartJson::array();
  for (const PlotRow& row : rows) {
    all.push_back({{"name", clip(row.name, kWidestMember)},
                   {"members", row.members},
                   {"cells", cells_json(row.cells, factor)}});
  }
  return all;
}

/// Each entry holds from its second of the job on: that second, what the clock read at the job's
/// start by the zone's offset then, and the zone's name.
ChartJson clock_json(const Job& job, const TimeZone& zone) {
  ChartJson offsets = ChartJson::array();
  if (!has_clock_times(job)) return offsets;
  const auto offset_at = [&](Time time) { return zone.format(time, "%z"); };
  const auto note = [&](Time time) {
    const Time read = job.span.start + parse_utc_offset(offset_at(time)).value_or(Duration{});
    offsets.push_back({to_seconds(time - job.span.start), to_seconds(read.time_since_epoch()),
                       zone.format(time, "%Z")});
  };
  note(job.span.start);
  for (Time from = job.span.start; from < job.span.end;) {
    Time to = from + std::min<Duration>(std::chrono::weeks(1), job.span.end - from);
    if (offset_at(from) != offset_at(to)) {
      while (to - from > Duration(1)) {
        const Time middle = from + (to - from) / 2;
        (offset_at(middle) == offset_at(from) ? from : to) = middle;
      }
      note(to);
    }
    from = to;
  }
  return offsets;
}

ChartJson number_or_null(std::optional<double> value) {
  return value ? ChartJson(*value) : ChartJson();
}

class ChartData {
 public:
  ChartData(const JobReport& report, const Catalogue& catalogue)
      : report_(report), catalogue_(catalogue) {}

  ChartJson all(const TimeZone& zone) const {
    const GuardHistory& guard = report_.guard;
    return {{"seconds", elapsed(report_.job.span.end)},
            {"from", elapsed(report_.measured_span().start)},
            {"clock", clock_json(report_.job, zone)},
            {"timelines", timelines()},
            {"heatMaps", heat_maps()},
            {"roofline", roofline()},
            {"pauses", pauses()},
            {"events", events()},
            {"simulated", guard.simulated},
            {"thresholds",
             {{"pause", number_or_null(guard.pause_c)},
              {"resume", number_or_null(guard.resume_c)},
              {"critical", number_or_null(guard.critical_c)}}}};
  }

 private:
  double elapsed(Time time) const { return to_seconds(time - report_.job.span.start); }

  ChartJson labels(const MetricSummary& metric) const {
    const Metric* known = catalogue_.find(metric.name);
    const bool own = is_jobs_own(metric.scope);
    return {{"metric", clip(metric.name, kWidestLabel)},
            {"title", clip(catalogue_.title_of(metric.name), kWidestLabel)},
            {"divisor", unit_for_people(metric).divisor},
            {"description", known == nullptr ? "" : clip(known->description, kWidestLabel)},
            {"unit", clip(unit_for_people(metric).name, kWidestLabel)},
            {"scope", scope_name(metric.scope)},
            {"includesOthers", report_.allocation.shared && !own},
            {"member", metric.scope == Scope::gpu ? "GPU" : "node"}};
  }

  ChartJson timelines() const {
    const auto& lines = report_.plots.timelines;
    ChartJson charts = ChartJson::array();
    for (const MetricSummary* metric : metrics_for_people(report_)) {
      const auto line = std::ranges::find(lines, metric->name, &Timeline::metric);
      if (line == lines.end() || metric->name == "mem_total" || metric->name == "gpu_memory_total")
        continue;
      const double factor = 1 / unit_for_people(*metric).divisor;
      charts.push_back(labels(*metric));
      charts.back().update(
          {{"members", line->members},
           {"max", metric->highest ? ChartJson(*metric->highest * factor) : ChartJson()},
           {"median", cells_json(line->median, factor)},
           {"lowest", cells_json(line->lowest, factor)},
           {"highest", cells_json(line->highest, factor)},
           {"each", rows_json(line->each, factor)},
           {"least", cells_json(line->least, factor)},
           {"most", cells_json(line->most, factor)}});
    }
    return charts;
  }

  ChartJson heat_maps() const {
    ChartJson maps = ChartJson::array();
    for (const HeatMap& map : report_.plots.heat_maps) {
      const MetricSummary* metric = report_.metric(map.metric);
      if (metric == nullptr) continue;
      maps.push_back(labels(*metric));
      maps.back()["rows"] = rows_json(map.rows, 1 / unit_for_people(*metric).divisor);
    }
    return maps;
  }

  /// The median node's total in that unit; null if there is none.
  ChartJson node_total(std::string_view name, std::string_view unit) const {
    const MetricSummary* metric = report_.metric(name);
    const auto line = std::ranges::find(report_.plots.timelines, name, &Timeline::metric);
    if (metric == nullptr || line == report_.plots.timelines.end()) return {};
    const auto factor = unit_factor(metric->unit, unit);
    if (!factor) return {};
    return cells_json(line->median, *factor * static_cast<double>(metric->series) /
                                        static_cast<double>(line->members));
  }

  ChartJson roofline() const {
    const Peaks& peaks = report_.plots.peaks;
    const ChartJson flops = node_total("flops", "GFlop/s");
    const ChartJson bandwidth = node_total("mem_bandwidth", "GB/s");
    // On a shared node the flops are the job's, but the traffic is everybody's.
    if (flops.is_null() || bandwidth.is_null() || report_.allocation.shared) return {};
    return {{"flops", flops},
            {"bandwidth", bandwidth},
            {"peakFlops", number_or_null(peaks.gflops)},
            {"peakBandwidth", number_or_null(peaks.memory_gb_s)}};
  }

  ChartJson pauses() const {
    ChartJson spans = ChartJson::array();
    for (const Span& pause : pauses_of(report_.guard, report_.job.span)) {
      if (spans.size() < kMostMarks) spans.push_back({elapsed(pause.start), elapsed(pause.end)});
    }
    return spans;
  }

  ChartJson events() const {
    ChartJson marks = ChartJson::array();
    for (const GuardEvent& event : report_.guard.events) {
      if (!event.temp_c || marks.size() == kMostMarks) continue;
      marks.push_back({{"time", elapsed(event.time)},
                       {"kind", event_name(event.kind)},
                       {"celsius", *event.temp_c},
                       {"sensor", event.sensor.value_or("core")},
                       {"threshold", number_or_null(event.threshold_c)},
                       {"gpu", clip(gpu_of(event, report_.job), kWidestMember)}});
    }
    return marks;
  }

  const JobReport& report_;
  const Catalogue& catalogue_;
};

}  // namespace

std::string chart_data(const JobReport& report, const Catalogue& catalogue, const TimeZone& zone) {
  const std::string json = ChartData(report, catalogue)
                               .all(zone)
                               .dump(-1, ' ', true, ChartJson::error_handler_t::replace);
  // "</script>" or "<!--" in a name would end or derail the element.
  std::string safe;
  for (const char c : json) c == '<' ? safe.append("\\u003c") : safe.append(1, c);
  return safe;
}

}  // namespace jobwarden
