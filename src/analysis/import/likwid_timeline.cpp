#include "analysis/import/likwid_timeline.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/import/series_limits.hpp"
#include "analysis/input/csv_row.hpp"
#include "analysis/input/numbers.hpp"

namespace jobwarden {
namespace {

constexpr std::size_t kTimelineHead =
    4;  // The group, the counts of values and of CPUs, and the time.

/// The columns of a group that make up one metric or counter.
struct TimelineMetric {
  Target target;
  std::vector<std::pair<std::size_t, double>> columns;  // With their factors.
  bool is_inverse = false;
  bool is_of_node =
      false;  // LIKWID shows a socket's value under one of its CPUs, and 0 under the others.
  bool is_a_count = false;
};

struct TimelineGroup {
  std::size_t columns = 0;
  std::vector<TimelineMetric> metrics;
};

class TimelineReader {
 public:
  TimelineReader(Input& input, Import& import) : input_(input), import_(import) {}

  Undated read() && {
    while (const auto line = input_.next_line()) {
      const std::string_view text = trim(*line);
      if (is_timeline_header(text)) {
        take_group(text);
      } else if (text.starts_with("# HWThreads") || text.starts_with("# CORES")) {
        take_cpus(text);
      } else if (const auto taken = take_row(without_others_text(text));
                 !taken && input_.line_was_cut()) {
        import_.warn(input_.cut_line_warning(text));
      } else if (!taken) {
        throw Failure("{}: {}", input_.where(), taken.error().message);
      }
    }
    if (end_ == Time()) {
      throw Failure(
          "{} has the header of a timeline but no rows; LIKWID prints those to standard error, so "
          "record both with 2>&1, or use -o",
          input_.name());
    }
    import_.shelf->stow(tracks_);
    return {input_.name(), "", std::move(tracks_), end_ - Time()};
  }

 private:
  void take_cpus(std::string_view line) {
    std::string list(line.substr(std::min(line.find_first_of(":,"), line.size())));
    std::ranges::replace_if(list, [](char c) { return c < '0' || c > '9'; }, ' ');
    const auto cpus = words(list);
    cpus_.assign(cpus.begin(), cpus.end());
  }

  void take_group(std::string_view line) {
    if (end_ != Time())
      throw Failure("{}: a second timeline starts here; give each as a file of its own",
                    input_.where());
    const auto names = split(line, line[std::string_view("# GID").size()]);
    if (names.size() <= kTimelineHead)
      throw Failure("{}: this group has no values", input_.where());
    TimelineGroup& group = groups_.emplace_back(TimelineGroup{names.size() - kTimelineHead});
    for (std::size_t column = 0; column < group.columns; ++column) {
      const std::string name(trim(names[kTimelineHead + column]));
      if (name.starts_with("Runtime") || name == "MERGE" || name.empty()) continue;
      TimelineMetric metric = names[1] == "EventCount" ? event_named(name) : metric_named(name);
      auto known = std::ranges::find(group.metrics, metric.target.name,
                                     [](const auto& one) { return one.target.name; });
      if (known == group.metrics.end()) known = group.metrics.insert(known, metric);
      if (known->is_inverse == metric.is_inverse)
        known->columns.emplace_back(column, metric.target.factor);
      if (!metric.target.is_counter)
        import_.samples.described[metric.target.name] = {
            metric.target.unit, metric.is_of_node ? Scope::node : Scope::cpu};
      require_few_series({0, group.metrics.size(), 0}, input_.name());
    }
  }

  TimelineMetric event_named(const std::string& name) {
    Target target = import_.target_for("likwid", name, name, "");
    if (!target.mapping) target.unit = "1/s";
    const bool is_of_node =
        target.name == "dram_lines" || target.name == "energy_uj" || target.name.starts_with("l3_");
    return {.target = target, .is_of_node = is_of_node, .is_a_count = true};
  }

  TimelineMetric metric_named(const std::string& name) {
    const auto open = std::min(name.rfind('['), name.size());
    std::string own = lower_case(trim(std::string_view(name).substr(0, open)));
    std::ranges::replace(own, ' ', '_');
    Target target = import_.target_for("likwid_timeline", name == "CPI" ? "IPC" : name, own, "");
    if (!target.mapping && open < name.size() && name.ends_with(']'))
      target.unit = name.substr(open + 1, name.size() - open - 2);
    const bool is_of_node =
        target.mapping
            ? target.scope != Scope::cpu
            : own.starts_with("memory_") || own.starts_with("energy") || own.starts_with("power");
    return {.target = target, .is_inverse = name == "CPI", .is_of_node = is_of_node};
  }

  /// The program's own output may be among the rows, and need not end its line.
  std::string_view without_others_text(std::string_view line) const {
    for (std::size_t group = 0; group < groups_.size(); ++group) {
      for (const char mark : {' ', ','}) {
        const auto at = line.find(fmt::format("{1}{0}{2}{0}{3}{0}", mark, group + 1,
                                              groups_[group].columns, cpus_.size()));
        const std::size_t cells = kTimelineHead + groups_[group].columns * cpus_.size();
        if (at != std::string_view::npos &&
            std::cmp_equal(std::ranges::count(line.substr(at), mark) + 1, cells))
          return line.substr(at);
      }
    }
    return line;
  }

  Result<void> take_row(std::string_view line) {
    const auto after_first = line.find_first_not_of("0123456789");
    if (after_first == 0 || after_first == std::string_view::npos) return {};
    if (line[after_first] == ' ') {
      row_.split_words(line);
    } else if (!row_.split(line, line[after_first])) {
      return {};
    }
    const auto& cells = row_.cells();
    const auto count_at = [&](std::size_t at) {
      return at < cells.size() ? parse_number<std::size_t>(cells[at]).value_or(0) : 0;
    };
    if (count_at(0) - 1 >= groups_.size() || count_at(1) != groups_[count_at(0) - 1].columns ||
        count_at(2) != cpus_.size() || cpus_.empty())
      return {};
    const TimelineGroup& group = groups_[count_at(0) - 1];
    const std::size_t expected = kTimelineHead + group.columns * cpus_.size();
    if (cells.size() != expected || input_.line_was_cut())
      return because("expected {} values, found {} in {}", expected, cells.size(), excerpt(line));
    values_.clear();
    for (const std::string_view cell : std::span(cells).subspan(kTimelineHead - 1)) {
      const auto value = cell == "-" || cell == "nil" ? NAN : parse_level(cell);
      if (!value) return because("expected a number, found {}", excerpt(cell));
      values_.push_back(*value);
    }
    const Time end(values_[0] > 0 && values_[0] < kLongestSeconds ? from_seconds(values_[0])
                                                                  : Duration());
    if (end <= end_)
      return because("the time {} does not follow that of the row before", excerpt(cells[3]));
    const Span span{std::exchange(end_, end), end};
    for (const TimelineMetric& metric : group.metrics) add_metric(metric, span);
    constexpr std::size_t kMostWaiting = 500'000;
    waiting_ += values_.size();
    if (waiting_ > kMostWaiting) {
      import_.shelf->stow(tracks_);
      waiting_ = 0;
    }
    return {};
  }

  void add_metric(const TimelineMetric& metric, Span span) {
    double of_node = 0;
    for (std::size_t cpu = 0; cpu < cpus_.size(); ++cpu) {
      double value = 0;
      for (const auto& [column, factor] : metric.columns) {
        const double own = values_[1 + column * cpus_.size() + cpu];
        value += own < 0x1p62 ? factor * (metric.is_inverse ? 1 / own : own) : NAN;
      }
      of_node += value;
      if (!metric.is_of_node) add_value(metric, cpus_[cpu], value, span);
    }
    if (metric.is_of_node) add_value(metric, "", of_node, span);
  }

  void add_value(const TimelineMetric& metric, const std::string& id, double value, Span span) {
    const std::string& name = metric.target.name;
    if (!metric.target.is_counter) {
      if (metric.is_a_count) value /= to_seconds(span.length());
      entry(entry(tracks_.gauges, name), id)
          .readings.push_back({span.start + span.length() / 2,
                               std::isfinite(value) ? std::optional(value) : std::nullopt});
      return;
    }
    if (std::isnan(value) || value < 0 || value >= 0x1p62) return;
    CounterTrack& track = entry(entry(tracks_.counters, name), id);
    auto& [until, total] = totals_.try_emplace(&track, Time::min(), 0).first->second;
    // Groups take turns, and nothing is known of the time between.
    if (std::exchange(until, span.end) != span.start) {
      track.restarts.push_back(span.start);
      track.readings.push_back({span.start, total});
    }
    track.readings.push_back({span.end, total += static_cast<std::uint64_t>(std::round(value))});
  }

  Input& input_;
  Import& import_;
  std::vector<std::string> cpus_;
  std::vector<TimelineGroup> groups_;
  CsvRow row_;
  std::vector<double> values_;  // The row's time, and then its values.
  Time end_;
  NodeSamples tracks_;
  std::map<const CounterTrack*, std::pair<Time, std::uint64_t>> totals_;
  std::size_t waiting_ = 0;
};

}  // namespace

bool is_timeline_header(std::string_view line) {
  return line.starts_with("# GID|") || line.starts_with("# GID,") || line.starts_with("# GID;");
}

Undated read_likwid_timeline(Input& input, Import& import) {
  return TimelineReader(input, import).read();
}

}  // namespace jobwarden
