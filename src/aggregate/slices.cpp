#include "aggregate/slices.hpp"

#include <algorithm>
#include <optional>

namespace jobwarden {
namespace {

/// Calls visit(time, values) for each time at which every part has a reading.
template <class Value, class Visit>
void for_each_common_time(std::span<const Part<Value>> parts, Visit visit) {
  std::vector<std::size_t> cursors(parts.size(), 0);
  std::vector<Value> values(parts.size());
  for (const auto& lead : parts.front().track->readings) {
    bool complete = true;
    for (std::size_t part = 0; part < parts.size() && complete; ++part) {
      const auto& readings = parts[part].track->readings;
      std::size_t& cursor = cursors[part];
      while (cursor < readings.size() && readings[cursor].time < lead.time) ++cursor;
      if (cursor == readings.size()) return;
      const auto& [time, value] = readings[cursor];
      complete = time == lead.time && value.has_value();
      values[part] = value.value_or(0);
    }
    if (complete) visit(lead.time, values);
  }
}

/// Turns one part's successive readings into increases.
class Differencer {
 public:
  /// Nothing if the interval that ends with this reading cannot be trusted.
  std::optional<std::uint64_t> next(std::uint64_t value, std::uint64_t range) {
    const std::uint64_t before = std::exchange(previous_, value);
    const std::uint64_t old_level = std::exchange(level_before_drop_, 0);
    if (value != before) {
      suspect_ = value >= level_before_flat_ && level_before_flat_ != 0;
      level_before_flat_ = 0;
    } else {
      suspect_ = false;
      level_before_flat_ = std::max(level_before_flat_, old_level);
    }
    if (value >= before) {
      const bool back_from_glitch = old_level != 0 && value >= old_level;
      return back_from_glitch ? std::nullopt : std::optional(value - before);
    }
    if (range != 0 && before <= range) return range - before + value;
    level_before_drop_ = before;
    return std::nullopt;
  }

  void restart(std::uint64_t value) {
    *this = {};
    previous_ = value;
  }

  /// The counter fell, stood still, and is now back at its old level: a reset and then a burst, or
  /// a glitch of several readings.
  bool suspect() const { return suspect_; }

 private:
  std::uint64_t previous_ = 0;
  std::uint64_t level_before_drop_ = 0;  // 0 unless the previous reading went down.
  std::uint64_t level_before_flat_ = 0;  // 0 unless it has stood still since it went down.
  bool suspect_ = false;
};

/// How far the readings of a gauge reach in time. The step is taken from the neighbourhood, so
/// jitter and a change of the sample interval are not mistaken for gaps.
class Reach {
 public:
  Reach(const GaugeTrack& track, Span job, Duration lone_step)
      : readings_(track.readings), job_(job), lone_step_(lone_step) {}

  /// To be called with rising times, each one of the track's.
  Span around(Time time) {
    while (readings_[cursor_].time < time) ++cursor_;
    const Duration step = local_step();
    const auto towards_reading = [&](Duration gap) { return (is_gap(gap, step) ? step : gap) / 2; };
    const auto towards_edge = [&](Duration gap) {
      return is_gap(gap, step) ? step / 2 : std::max(gap, Duration::zero());
    };
    const bool first = cursor_ == 0;
    const bool last = cursor_ + 1 == readings_.size();
    return {
        time - (first ? towards_edge(time - job_.start) : towards_reading(spacing(cursor_ - 1))),
        time + (last ? towards_edge(job_.end - time) : towards_reading(spacing(cursor_)))};
  }

 private:
  static bool is_gap(Duration distance, Duration step) { return distance - step > step / 2; }

  Duration spacing(std::size_t after) const {
    return readings_[after + 1].time - readings_[after].time;
  }

  Duration local_step() {
    constexpr std::size_t kEachSide = 5;
    nearby_.clear();
    const std::size_t end = std::min(cursor_ + kEachSide, readings_.size() - 1);
    for (std::size_t at = cursor_ - std::min(cursor_, kEachSide); at < end; ++at) {
      nearby_.push_back(spacing(at));
    }
    if (nearby_.empty()) return lone_step_;
    const auto middle = nearby_.begin() + std::ssize(nearby_) / 2;
    std::ranges::nth_element(nearby_, middle);
    return *middle;
  }

  const std::vector<Reading<double>>& readings_;
  Span job_;
  Duration lone_step_;
  std::size_t cursor_ = 0;
  std::vector<Duration> nearby_;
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
  }
  series.slices.resize(lead.size() - 1);
  for (std::size_t at = 1; at < lead.size(); ++at)
    series.slices[at - 1] = interval({lead[at - 1].time, lead[at].time});
  return series;
}

}  // namespace

Slices slice_counters(std::span<const Part<std::uint64_t>> parts, std::size_t inputs,
                      std::span<const Time> node_restarts) {
  std::vector<Time> restarts(node_restarts.begin(), node_restarts.end());
  for (const auto& part : parts)
    restarts.insert(restarts.end(), part.track->restarts.begin(), part.track->restarts.end());
  if (restarts.empty()) {
    if (auto steady = slice_steady_counters(parts, inputs)) return *std::move(steady);
  }
  std::ranges::sort(restarts);
  Slices series{.of_counters = true, .inputs = inputs};
  std::vector<Differencer> differencers(parts.size());
  std::vector<double> increases(inputs);
  std::optional<Time> previous;
  for_each_common_time(parts, [&](Time time, const std::vector<std::uint64_t>& values) {
    const Span span{previous.value_or(time), time};
    const bool restarted = std::ranges::upper_bound(restarts, span.start) !=
                           std::ranges::upper_bound(restarts, span.end);
    const bool first = !std::exchange(previous, time);
    bool trusted = !first && !restarted;
    std::ranges::fill(increases, 0.0);
    for (std::size_t part = 0; part < parts.size(); ++part) {
      if (first || restarted) {
        differencers[part].restart(values[part]);
      } else if (const auto rise =
                     differencers[part].next(values[part], parts[part].track->range)) {
        increases[parts[part].input] += static_cast<double>(*rise);
      } else {
        trusted = false;
      }
    }
    if (trusted) {
      series.slices.push_back(interval(span));
      series.amounts.insert(series.amounts.end(), increases.begin(), increases.end());
      if (std::ranges::any_of(differencers, &Differencer::suspect)) series.suspect.push_back(span);
    } else if (!first && !restarted) {
      series.dropped.push_back(span);
    }
  });
  return series;
}

Slices slice_gauges(std::span<const Part<double>> parts, std::size_t inputs, Span job,
                    Duration lone_step) {
  Slices series{.inputs = inputs};
  Reach reach(*parts.front().track, job, lone_step);
  for_each_common_time(parts, [&](Time time, const std::vector<double>& values) {
    series.slices.push_back({reach.around(time), time});
    const std::size_t row = series.amounts.size();
    series.amounts.resize(row + inputs);
    for (std::size_t part = 0; part < parts.size(); ++part) {
      series.amounts[row + parts[part].input] += values[part];
    }
  });
  return series;
}

}  // namespace jobwarden
