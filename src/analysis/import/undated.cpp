#include "analysis/import/undated.hpp"

#include "analysis/import/import.hpp"

namespace jobwarden {
namespace {

template <class Tracks>
void add_shifted(Tracks& into, const Tracks& from, Duration shift) {
  for (const auto& [name, by_id] : from) {
    for (const auto& [id, track] : by_id) {
      auto& added = into[name][id];
      for (const auto& [time, value] : track.readings)
        added.readings.push_back({time + shift, value});
      for (const Time restart : track.restarts) added.restarts.push_back(restart + shift);
    }
  }
}

void spread_over(Span span, std::vector<Reading<double>>& rows) {
  const auto steps = static_cast<double>(std::max<std::size_t>(rows.size() - 1, 1));
  for (std::size_t at = 0; at < rows.size(); ++at) {
    const Duration offset =
        from_seconds(to_seconds(span.length()) * static_cast<double>(at) / steps);
    rows[at].time = std::min(span.start + offset, span.end);
  }
}

}  // namespace

void place_undated(std::optional<Time> start, Import& import) {
  if (import.undated.empty()) return;
  const auto others = time_span(import.samples);
  const Duration shift = start.value_or(others ? others->start : Time()).time_since_epoch();
  for (const auto& [file, node, tracks] : import.undated) {
    add_shifted(import.samples.nodes[node].counters, tracks.counters, shift);
    add_shifted(import.samples.nodes[node].gauges, tracks.gauges, shift);
    if (start) continue;
    import.warn(fmt::format("{} does not say when it was recorded{}; --start does", file,
                            others ? ", so it was put with the other files" : ""));
  }
  sort_readings(import.samples);
}

void place_untimed(std::optional<Time> start, std::optional<Time> end, Import& import) {
  if (import.untimed.empty()) return;
  SampleSet& samples = import.samples;
  const auto others = time_span(samples);
  const Time origin = start.value_or(end.value_or(Time()));
  const Span whole = others.value_or(Span{origin, origin});
  Span span{start.value_or(whole.start), end.value_or(whole.end)};
  if (span.end <= span.start) span = whole;
  samples.length_is_unknown = span.end == span.start;
  if (samples.length_is_unknown) span.end += std::chrono::hours(1);
  for (auto& [node, tracks] : import.untimed) {
    for (auto& [name, by_id] : tracks.gauges) {
      for (auto& [id, track] : by_id) {
        auto& readings = samples.nodes[node].gauges[name][id].readings;
        if (!readings.empty()) continue;  // Another file has them with their times.
        readings = std::move(track.readings);
        spread_over(span, readings);
        samples.untimed.insert(name);
      }
    }
  }
}

}  // namespace jobwarden
