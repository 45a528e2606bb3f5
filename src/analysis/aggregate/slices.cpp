#include "analysis/aggregate/slices.hpp"

#include <algorithm>
#include <optional>

#include "model/samples/stowed_tracks.hpp"

namespace jobwarden {
namespace {

template <class Value>
class ReadingCursor {
 public:
  explicit ReadingCursor(const Track<Value>& track) : stretches_(track) {}

  /// The first that is not before `time`, which must not fall. Null if there is none.
  const Reading<Value>* from(Time time) {
    while (true) {
      if (rest_.empty()) rest_ = stretches_.next();
      if (rest_.empty()) return nullptr;
      if (rest_.front().time >= time) return rest_.data();
      rest_ = rest_.subspan(1);
    }
  }

 private:
  Stretches<Value> stretches_;
  std::span<const Reading<Value>> rest_;
};

/// Calls visit(time, values) for each time at which every part has a reading.
template <class Value, class Visit>
void for_each_common_time(std::span<const Part<Value>> parts, Visit visit) {
  std::vector<ReadingCursor<Value>> cursors;
  cursors.reserve(parts.size());
  for (const auto& part : parts) cursors.emplace_back(*part.track);
  std::vector<Value> values(parts.size());
  for (const auto* lead = cursors[0].from(Time::min()); lead != nullptr;
       lead = cursors[0].from(lead->time + Duration(1))) {
    bool complete = true;
    for (std::size_t part = 0; part < parts.size() && complete; ++part) {
      const auto* reading = cursors[part].from(lead->time);
      if (reading == nullptr) return;
      complete = reading->time == lead->time && reading->value.has_value();
      values[part] = reading->value.value_or(0);
    }
    if (complete) visit(lead->time, values);
  }
}

/// Turns one part's successive readings into increases.
class Differencer {
 public:
  /// Nothing if the interval that ends with this reading cannot be trusted.
  std::optional<std::uint64_t> next(Time time, std::uint64_t value, std::uint64_t range) {
    const std::uint64_t before = std::exchange(previous_, value);
    glitch_since_.reset();
    if (value == before) return 0;
    const std::uint64_t old_level = std::exchange(level_before_drop_, 0);
    if (value > before) {
      if (old_level == 0 || value < old_level) return value - before;
      glitch_since_ = dropped_at_;
      return std::nullopt;
    }
    if (range != 0 && before <= range) return range - before + value;
    level_before_drop_ = before;
    dropped_at_ = time;
    return std::nullopt;
  }

  void restart(std::uint64_t value) {
    *this = {};
    previous_ = value;
  }

  /// Set if the last reading brought the counter back to its old level in one leap. The low
  /// readings since then cannot be told from failed ones.
  std::optional<Time> glitch_since() const { return glitch_since_; }

 private:
  std::uint64_t previous_ = 0;
  std::uint64_t level_before_drop_ = 0;  // 0 unless it went down, and has not moved since.
  Time dropped_at_;
  std::optional<Time> glitch_since_;
};

Slice interval(Span span) { return {span, span.start + span.length() / 2}; }

/// The usual case, without a decision for each reading: every part was read at the same times, and
/// none went down. Nothing otherwise.
std::optional<Slices> slice_steady_counters(std::span<const Part<std::uint64_t>> parts,
                                            std::size_t inputs) {
  const std::span lead = parts.front().track->readings;
  if (lead.empty()) return std::nullopt;
  Slices series{.of_counters = true, .inputs = inputs};
  series.amounts.resize((lead.size() - 1) * inputs);
  for (const auto& part : parts) {
    const std::span readings = part.track->readings;
    if (readings.size() != lead.size() || readings[0].time != lead[0].time) return std::nullopt;
    const auto& first = readings[0].value;
    if (!first) return std::nullopt;
    std::uint64_t before = *first;
    for (std::size_t at = 1; at < readings.size(); ++at) {
      const auto& [time, value] = readings[at];
      if (time != lead[at].time || !value || *value < before) return std::nullopt;
      series.amounts[(at - 1) * inputs + part.input] += static_cast<double>(*value - before);
      before = *value;
    }
    if (part.limits->is_top(before)) return std::nullopt;
  }
  series.slices.resize(lead.size() - 1);
  Duration shortest = Duration::max();
  for (std::size_t at = 1; at < lead.size(); ++at) {
    series.slices[at - 1] = interval({lead[at - 1].time, lead[at].time});
    shortest = std::min(shortest, lead[at].time - lead[at - 1].time);
  }
  if (!series.slices.empty() &&
      shortest * std::ssize(series.slices) != lead.back().time - lead.front().time)
    series.pace = Pace::uneven;
  return series;
}

/// The top at which the part stopped, if it did. One that counted beyond it has no such top.
std::optional<std::uint64_t> top_reached(const Part<std::uint64_t>& part) {
  if (part.limits->stops_at.empty()) return std::nullopt;
  std::uint64_t highest = 0;
  for (const auto& reading : part.track->readings)
    highest = std::max(highest, reading.value.value_or(0));
  return part.limits->is_top(highest) ? std::optional(highest) : std::nullopt;
}

/// Takes the readings that all parts have, whatever became of the counters.
class CarefulSlicer {
 public:
  CarefulSlicer(std::span<const Part<std::uint64_t>> parts, std::size_t inputs, Span job,
                std::vector<Time> restarts)
      : parts_(parts),
        job_(job),
        restarts_(std::move(restarts)),
        differencers_(parts.size()),
        increases_(inputs),
        series_{.of_counters = true, .inputs = inputs, .pace = Pace::uneven} {
    std::ranges::sort(restarts_);
    std::ranges::transform(parts, std::back_inserter(tops_), top_reached);
    series_.slices.reserve(parts.front().track->readings.size());
    series_.amounts.reserve(series_.slices.capacity() * inputs);
  }

  void add(Time time, const std::vector<std::uint64_t>& values) {
    if (is_stuck(time, values)) {
      // What it missed meanwhile is unknown, so no interval spans this.
      previous_.reset();
      return;
    }
    const std::optional<Time> before = std::exchange(previous_, time);
    if (before &&
        std::ranges::upper_bound(restarts_, *before) == std::ranges::upper_bound(restarts_, time)) {
      add_interval({*before, time}, values);
      return;
    }
    for (std::size_t part = 0; part < parts_.size(); ++part)
      differencers_[part].restart(values[part]);
  }

  Slices finish() && { return std::move(series_); }

 private:
  bool is_stuck(Time time, const std::vector<std::uint64_t>& values) {
    bool stuck = false;
    for (std::size_t part = 0; part < parts_.size(); ++part) {
      if (values[part] != tops_[part]) continue;
      stuck = true;
      if (job_.contains(time))
        series_.impossible.add(parts_[part].input, static_cast<double>(values[part]));
    }
    return stuck;
  }

  void add_interval(Span span, const std::vector<std::uint64_t>& values) {
    bool trusted = true;
    std::ranges::fill(increases_, 0.0);
    for (std::size_t part = 0; part < parts_.size(); ++part) {
      Differencer& counter = differencers_[part];
      const auto rise = counter.next(span.end, values[part], parts_[part].track->range);
      increases_[parts_[part].input] += static_cast<double>(rise.value_or(0));
      trusted = trusted && rise;
      if (const auto since = counter.glitch_since()) drop_since(*since);
    }
    if (trusted) {
      series_.slices.push_back(interval(span));
      series_.amounts.insert(series_.amounts.end(), increases_.begin(), increases_.end());
    } else {
      series_.dropped.push_back(span);
    }
  }

  void drop_since(Time time) {
    auto& slices = series_.slices;
    for (; !slices.empty() && slices.back().span.start >= time; slices.pop_back())
      series_.dropped.push_back(slices.back().span);
    series_.amounts.resize(slices.size() * series_.inputs);
  }

  std::span<const Part<std::uint64_t>> parts_;
  Span job_;
  std::vector<Time> restarts_;
  std::vector<std::optional<std::uint64_t>> tops_;
  std::vector<Differencer> differencers_;
  std::vector<double> increases_;
  std::optional<Time> previous_;
  Slices series_;
};

/// An interval is measured time, also where it spans a missing reading. So only equal ones weigh
/// the same, and the mean of a rate is the whole rise over the whole time.
Pace pace_of_intervals(std::span<const Slice> slices, Span job) {
  const auto first =
      std::ranges::find_if(slices, [&](const Slice& one) { return one.span.start >= job.start; });
  auto end = slices.end();
  while (end != first && std::prev(end)->span.end > job.end) --end;
  const auto length = [](const Slice& slice) { return slice.span.length(); };
  if (std::ranges::adjacent_find(first, end, std::not_equal_to{}, length) == end) return Pace::even;
  std::vector<Duration> lengths(end - first);
  std::transform(first, end, lengths.begin(), length);
  return find_wider_steps(lengths).empty() ? Pace::uneven : Pace::changing;
}

/// Gathers a gauge's slices, and hands them on a stretch at a time.
class GaugeStretch {
 public:
  GaugeStretch(std::size_t inputs, const Reach& reach, const std::function<void(Slices&)>& visit)
      : series_{.inputs = inputs,
                .pace = reach.pace(),
                .most_in_all = reach.size(),
                .is_last = false},
        visit_(visit) {
    constexpr std::size_t kLongest = 4096;
    series_.slices.resize(std::min(reach.size(), kLongest));
    series_.amounts.resize(series_.slices.size() * inputs);
  }

  /// Returns the place for its amounts, which holds anything.
  double* add(Span span, Time time) {
    if (filled_ == series_.slices.size()) {
      visit_(series_);
      series_.is_first = false;
      filled_ = 0;
    }
    series_.slices[filled_] = {span, time};
    return &series_.amounts[filled_++ * series_.inputs];
  }

  void note_impossible(std::size_t input, double value) { series_.impossible.add(input, value); }

  void finish() {
    series_.slices.resize(filled_);
    series_.amounts.resize(filled_ * series_.inputs);
    series_.is_last = true;
    visit_(series_);
  }

 private:
  Slices series_;
  const std::function<void(Slices&)>& visit_;
  std::size_t filled_ = 0;
};

/// The usual case, in which there are no other parts to keep step with.
void slice_lone_gauge(const Part<double>& part, Span job, Reach& reach, GaugeStretch& stretch) {
  const ReadingLimits limits{part.limits->least, part.limits->most};
  std::size_t given = 0;
  for_each_stretch(*part.track, [&](std::span<const Reading<double>> readings) {
    std::size_t position = std::exchange(given, given + readings.size());
    for (const auto& [time, value] : readings) {
      const std::size_t at = position++;
      if (!value || !reach.uses(at)) continue;
      if (limits.allows(*value)) {
        *stretch.add(reach.span_at(at), time) = *value + 0.0;  // Never -0.
      } else if (job.contains(time)) {
        stretch.note_impossible(0, *value);
      }
    }
  });
}

void slice_several_gauges(std::span<const Part<double>> parts, std::size_t inputs, Span job,
                          Reach& reach, GaugeStretch& stretch) {
  for_each_common_time(parts, [&](Time time, const std::vector<double>& values) {
    bool possible = true;
    for (std::size_t part = 0; part < parts.size(); ++part) {
      if (parts[part].limits->allows(values[part])) continue;
      possible = false;
      if (job.contains(time)) stretch.note_impossible(parts[part].input, values[part]);
    }
    const auto span = possible ? reach.around(time) : std::nullopt;
    if (!span) return;
    double* amounts = stretch.add(*span, time);
    std::fill_n(amounts, inputs, 0.0);
    for (std::size_t part = 0; part < parts.size(); ++part)
      amounts[parts[part].input] += values[part];
  });
}

}  // namespace

Slices slice_counters(std::span<const Part<std::uint64_t>> parts, std::size_t inputs, Span job,
                      std::span<const Time> node_restarts) {
  std::vector<Time> restarts(node_restarts.begin(), node_restarts.end());
  for (const auto& part : parts)
    restarts.insert(restarts.end(), part.track->restarts.begin(), part.track->restarts.end());
  auto series = restarts.empty() ? slice_steady_counters(parts, inputs) : std::nullopt;
  if (!series) {
    CarefulSlicer slicer(parts, inputs, job, std::move(restarts));
    for_each_common_time(parts, [&](Time time, const auto& values) { slicer.add(time, values); });
    series = std::move(slicer).finish();
  }
  // Intervals that are all equal need no closer look.
  if (series->pace != Pace::even) series->pace = pace_of_intervals(series->slices, job);
  return *std::move(series);
}

void slice_gauges(std::span<const Part<double>> parts, std::size_t inputs, Span job, Reach reach,
                  const std::function<void(Slices&)>& visit) {
  GaugeStretch stretch(inputs, reach, visit);
  parts.size() == 1 ? slice_lone_gauge(parts.front(), job, reach, stretch)
                    : slice_several_gauges(parts, inputs, job, reach, stretch);
  stretch.finish();
}

}  // namespace jobwarden
