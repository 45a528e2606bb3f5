#include "analysis/import/gpu_logs.hpp"

#include <algorithm>
#include <cmath>

#include "base/calendar/parse_time.hpp"
#include "base/core/text.hpp"
#include "model/samples/node_names.hpp"

namespace jobwarden {
namespace {

using LevelReadings = std::vector<Reading<double>>;

Span span_of_log(const GpuLog& log) {
  Span span{Time::max(), Time::min()};
  for (const GpuLog::Card& card : log.cards) {
    for (const auto& [name, track] : card.tracks)
      span = {std::min(span.start, track.readings.front().time),
              std::max(span.end, track.readings.back().time)};
  }
  return span;
}

bool has_several_sweeps(const GpuLog& log) {
  return std::ranges::any_of(log.cards, [](const GpuLog::Card& card) {
    return card.tracks.begin()->second.readings.size() > 1;
  });
}

/// Those of `readings` from the first of `other` to its last.
template <class Readings>
auto readings_during(Readings& readings, const LevelReadings& other) {
  const auto first =
      std::ranges::lower_bound(readings, other.front().time, {}, &Reading<double>::time);
  const auto end =
      std::ranges::upper_bound(readings, other.back().time, {}, &Reading<double>::time);
  return std::ranges::subrange(first, end);
}

bool are_same_readings(const LevelReadings& one, const LevelReadings& other) {
  return std::ranges::equal(
      readings_during(one, other), readings_during(other, one),
      [](const auto& a, const auto& b) { return a.time == b.time && a.value == b.value; });
}

/// Two hosts can agree on whole seconds and a steady value, but not on more.
bool is_distinctive(const auto& readings) {
  return std::ranges::any_of(readings, [&](const Reading<double>& reading) {
    return reading.value != readings.front().value ||
           reading.time != std::chrono::floor<std::chrono::seconds>(reading.time);
  });
}

const LevelReadings* readings_of(const NodeSamples& node, const std::string& name,
                                 const std::string& id) {
  const auto by_id = node.gauges.find(name);
  if (by_id == node.gauges.end()) return nullptr;
  const auto track = by_id->second.find(id);
  return track == by_id->second.end() || track->second.readings.empty() ? nullptr
                                                                        : &track->second.readings;
}

bool is_copy_of(const GpuLog& log, const NodeSamples& node) {
  bool is_proven = false;
  for (const GpuLog::Card& card : log.cards) {
    for (const auto& [name, track] : card.tracks) {
      const LevelReadings* known = readings_of(node, name, card.label);
      if (known == nullptr) continue;
      if (!are_same_readings(*known, track.readings)) return false;
      is_proven = is_proven || is_distinctive(readings_during(track.readings, *known));
    }
  }
  return is_proven;
}

/// Where two loggers watched one card at once, the one with more readings counts.
void join_readings(LevelReadings& known, LevelReadings more) {
  if (known.empty()) {
    known = std::move(more);
    return;
  }
  const auto old_ones = readings_during(known, more);
  const auto new_ones = readings_during(more, known);
  if (old_ones.size() >= new_ones.size()) {
    more.erase(new_ones.begin(), new_ones.end());
  } else {
    known.erase(old_ones.begin(), old_ones.end());
  }
  const auto added = known.insert(known.end(), more.begin(), more.end());
  std::ranges::inplace_merge(known, added, {}, &Reading<double>::time);
}

/// A UUID that two cards of one sweep have was blanked out, and names neither.
void forget_shared_uuids(std::vector<GpuRows>& cards) {
  ByName<const GpuRows*> latest;
  std::set<std::string> shared;
  for (const GpuRows& card : cards) {
    const GpuRows* before = std::exchange(latest[card.uuid], &card);
    if (before != nullptr && std::chrono::abs(card.rows.front().time - before->rows.front().time) <
                                 std::chrono::milliseconds(500))
      shared.insert(card.uuid);
  }
  for (GpuRows& card : cards) {
    if (shared.contains(card.uuid)) card.uuid.clear();
  }
}

void drop_empty_columns(std::vector<GpuRows>& cards) {
  std::set<std::string> measured;
  for (const GpuRows& card : cards) {
    for (const auto& [name, values] : card.columns) {
      if (!std::ranges::all_of(values, [](double value) { return std::isnan(value); }))
        measured.insert(name);
    }
  }
  for (GpuRows& card : cards)
    std::erase_if(card.columns,
                  [&](const auto& column) { return !measured.contains(column.first); });
  std::erase_if(cards, [](const GpuRows& card) { return card.columns.empty(); });
}

class GpuLogPlacer {
 public:
  explicit GpuLogPlacer(Import& import) : import_(import) {}

  /// To be called in the order of the logs' starts.
  void add(GpuLog log) {
    const Seen seen{
        log.file,
        span_of_log(log),
        log.of_dmon,
        log.clock != LogClock::none,
        has_several_sweeps(log),
        std::ranges::any_of(log.cards, [](const auto& card) { return !card.uuid.empty(); })};
    const auto by_uuid = node_by_uuid(log);
    auto stated = log.node.empty() ? by_uuid : log.node;
    if (!stated) stated = import_.unnamed_nodes.named_node_of(log.file);
    if (stated && !latest_.contains(*stated))
      stated = find_node(import_.samples, *stated).value_or(*stated);
    const std::string node = stated ? *stated : node_by_time(log, seen);
    const auto [known, is_new] = latest_.try_emplace(node, seen);
    const Seen& before = known->second;
    if (!is_new && !by_uuid && follows(seen, before)) import_.gpu_ids.vacate(node);
    for (GpuLog::Card& card : log.cards) {
      const std::string id = import_.gpu_ids.id_for(node, card.uuid, card.label);
      const bool may_be_another =
          !is_new && (card.uuid.empty() || !before.has_uuids) && before.of_dmon == seen.of_dmon;
      for (auto& [name, track] : card.tracks) {
        if (!seen.has_times) {
          auto& rows = import_.untimed[node].gauges[name][id].readings;
          rows.insert(rows.end(), track.readings.begin(), track.readings.end());
          continue;
        }
        auto& readings = import_.samples.nodes[node].gauges[name][id].readings;
        if (may_be_another && !readings.empty() && !follows(seen, before) &&
            !are_same_readings(readings, track.readings)) {
          throw Failure(
              "{} and {} have different readings for GPU {} of {} at the same time; a uuid or "
              "hostname column tells cards apart",
              before.file, log.file, printable(id), printable(node));
        }
        join_readings(readings, std::move(track.readings));
      }
    }
    if (seen.span.end > before.span.end) known->second = seen;
  }

 private:
  struct Seen {
    std::string file;
    Span span;
    bool of_dmon = false;
    bool has_times = false;
    bool has_several_sweeps = false;
    bool has_uuids = false;
  };

  static bool follows(const Seen& log, const Seen& before) {
    return log.has_times && before.has_times && log.span.start >= before.span.end;
  }

  std::optional<std::string> node_by_uuid(const GpuLog& log) const {
    for (const GpuLog::Card& card : log.cards) {
      if (auto node = import_.gpu_ids.node_of(card.uuid)) return node;
    }
    return std::nullopt;
  }

  /// Whether a logger was restarted or the job moved, logs that follow each other are of one node
  /// at a time. Snapshots of a cluster's nodes follow each other too, so they prove nothing.
  std::string node_by_time(const GpuLog& log, const Seen& seen) {
    for (const std::string& node : numbered_) {
      const Seen& before = latest_.at(node);
      if (!seen.has_times || !before.has_times) continue;
      if (follows(seen, before) && seen.has_several_sweeps && before.has_several_sweeps)
        return node;
      if (!(seen.has_uuids && before.has_uuids) && is_copy_of(log, import_.samples.nodes.at(node)))
        return node;
      if (seen.of_dmon != before.of_dmon && !follows(seen, before)) {
        throw Failure(
            "{} and {} cover the same time, and may be of one node or of two; --nodes NAME says "
            "that they are of one",
            before.file, log.file);
      }
    }
    return numbered_.emplace_back(import_.unnamed_nodes.numbered(numbered_.size(), log.file));
  }

  Import& import_;
  ByName<Seen> latest_;  // Of each node's logs, the one that ends last.
  std::vector<std::string> numbered_;
};

/// On the day of `start`; else as near to the other files' start as it can be.
Time date_of(const GpuLog& log, std::optional<Time> start, std::optional<Time> others,
             const TimeZone& zone) {
  constexpr std::chrono::hours kDay(24);
  const Time near = start.value_or(others.value_or(Time() + kDay + kDay / 2));
  const auto time = parse_time(zone.format(near, "%Y-%m-%d ") + log.time_of_day, zone);
  if (!time) throw Failure("{}: {}", log.file, time.error().message);
  if (*time < near - kDay / 2) return *time + kDay;
  return !start && *time > near + kDay / 2 ? *time - kDay : *time;
}

void give_dates(std::vector<GpuLog>& logs, std::optional<Time> start, Import& import) {
  std::optional<Time> others;
  if (const auto span = time_span(import.samples)) others = span->start;
  for (const GpuLog& log : logs) {
    if (log.clock == LogClock::dated)
      others = std::min(others.value_or(Time::max()), span_of_log(log).start);
  }
  for (GpuLog& log : logs) {
    if (log.clock != LogClock::time_of_day) continue;
    const Time origin = date_of(log, start, others, import.zone);
    for (GpuLog::Card& card : log.cards) {
      for (auto& [name, track] : card.tracks) {
        for (auto& reading : track.readings) reading.time += origin.time_since_epoch();
      }
    }
    if (!start) {
      import.warn(fmt::format("{} does not say on which day it was recorded{}; --start does",
                              log.file, others ? ", so it was put with the other files" : ""));
    }
    others = others.value_or(origin);
  }
}

}  // namespace

std::vector<GpuLog> logs_of_hosts(const GpuLog& log, std::vector<GpuRows> cards, Import& import) {
  const bool has_times = log.clock != LogClock::none;
  if (!has_times)
    import.warn(log.file +
                " has no times, so it gives no duration, energy or findings; log timestamp, or use "
                "dmon -o DT");
  if (const auto unnamed = std::ranges::find(cards, "", &GpuRows::label); unnamed != cards.end()) {
    auto placed = split_by_place(*unnamed, has_times, log.file);
    if (!has_times && placed.size() == 1 && unnamed->rows.size() > 1)
      import.warn(log.file +
                  " does not tell GPUs apart, so its rows are one series; log index or uuid");
    cards.erase(unnamed);
    std::ranges::move(placed, std::back_inserter(cards));
  }
  forget_shared_uuids(cards);
  drop_empty_columns(cards);
  std::vector<GpuLog> logs;
  ByName<std::size_t> hosts_with_label;
  for (GpuRows& card : cards) {
    // Any rising times keep their order.
    for (std::size_t at = 0; !has_times && at < card.rows.size(); ++at)
      card.rows[at].time = Time(Duration(at));
    const std::size_t host = hosts_with_label[card.label]++;
    if (host == logs.size()) logs.push_back(log);
    logs[host].cards.push_back({card.uuid, card.label, tracks_of(card, log.file)});
    card = {};
  }
  return logs;
}

void add_gpu_logs(std::vector<GpuLog> logs, std::optional<Time> start, Import& import) {
  sort_readings(import.samples);
  give_dates(logs, start, import);
  std::ranges::stable_sort(logs, {}, [](const GpuLog& log) {
    return std::pair(log.clock == LogClock::none, span_of_log(log).start);
  });
  GpuLogPlacer placer(import);
  for (GpuLog& log : logs) placer.add(std::move(log));
}

}  // namespace jobwarden
