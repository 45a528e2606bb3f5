#include "analysis/import/undated.hpp"

#include "analysis/import/import.hpp"

namespace jobwarden {
namespace {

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
  const Time origin = start.value_or(others ? others->start : Time());
  for (auto& [file, node, tracks, length] : import.undated) {
    for_each_track(tracks,
                   [&](auto&, auto&, auto& track) { shift(track, origin.time_since_epoch()); });
    append_tracks(import.samples.nodes[node], std::move(tracks));
    auto& stated = import.samples.stated_span;
    if (length) stated = {origin, std::max(origin + *length, stated ? stated->end : origin)};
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
        GaugeTrack& placed = samples.nodes[node].gauges[name][id];
        if (!placed.empty()) continue;  // Another file has them with their times.
        placed = std::move(track);
        load(placed);
        spread_over(span, placed.readings);
        sort_readings(placed.readings);
        import.shelf->stow(placed);
        samples.untimed.insert(name);
      }
    }
  }
}

}  // namespace jobwarden
