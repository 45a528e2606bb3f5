#include "analysis/import/gpu_logs.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "analysis/import/gpu_sweeps.hpp"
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
      span = {std::min(span.start, span_of_track(track).start),
              std::max(span.end, span_of_track(track).end)};
  }
  return span;
}

bool has_several_sweeps(const GpuLog& log) {
  return std::ranges::any_of(
      log.cards, [](const GpuLog::Card& card) { return size_of(card.tracks.begin()->second) > 1; });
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

const GaugeTrack* readings_of(const NodeSamples& node, const std::string& name,
                              const std::string& id) {
  const auto by_id = node.gauges.find(name);
  if (by_id == node.gauges.end()) return nullptr;
  const auto track = by_id->second.find(id);
  return track == by_id->second.end() || track->second.empty() ? nullptr : &track->second;
}

bool is_copy_of(const GpuLog& log, const NodeSamples& node) {
  bool is_proven = false;
  for (const GpuLog::Card& card : log.cards) {
    for (const auto& [name, track] : card.tracks) {
      const GaugeTrack* stowed = readings_of(node, name, card.label);
      if (stowed == nullptr) continue;
      std::array<GaugeTrack, 2> room;
      const LevelReadings& known = at_hand(*stowed, room[0]).readings;
      const LevelReadings& more = at_hand(track, room[1]).readings;
      if (!are_same_readings(known, more)) return false;
      is_proven = is_proven || is_distinctive(readings_during(more, known));
    }
  }
  return is_proven;
}

/// Where two loggers watched one card at once, the one with more readings counts.
void join_readings(LevelReadings& known, LevelReadings more) {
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
    if (before != nullptr &&
        std::chrono::abs(card.first().time - before->first().time) < std::chrono::milliseconds(500))
      shared.insert(card.uuid);
  }
  for (GpuRows& card : cards) {
    if (shared.contains(card.uuid)) card.uuid.clear();
  }
}

/// Those of which some card has a reading. They are described to the import.
std::vector<std::size_t> measured_metrics(const std::vector<GpuRows>& cards,
                                          const std::vector<Target>& metrics, Import& import) {
  std::vector<std::size_t> measured;
  for (std::size_t at = 0; at < metrics.size(); ++at) {
    if (std::ranges::none_of(cards, [&](const GpuRows& card) { return card.has_readings_of(at); }))
      continue;
    measured.push_back(at);
    import.samples.described[metrics[at].name] = {metrics[at].unit, Scope::gpu};
  }
  return measured;
}

class GpuLogPlacer {
 public:
  explicit GpuLogPlacer(Import& import) : import_(import) {}

  /// To be called in the order of the logs' starts.
  void add(GpuLog log) {
    const Seen seen{
        log.file,
        span_of_log(log),
        log.tool,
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
          !is_new && (card.uuid.empty() || !before.has_uuids) && before.tool == seen.tool;
      for (auto& [name, track] : card.tracks) {
        if (!seen.has_times) {
          append_track(import_.untimed[node].gauges[name][id], std::move(track));
          continue;
        }
        GaugeTrack& joined = import_.samples.nodes[node].gauges[name][id];
        if (!join(joined, std::move(track), may_be_another && !follows(seen, before))) {
          throw Failure(
              "{} and {} have different readings for GPU {} of {} at the same time; a uuid or "
              "hostname column tells cards apart",
              before.file, log.file, printable(id), printable(node));
        }
      }
    }
    if (seen.span.end > before.span.end) known->second = seen;
  }

 private:
  struct Seen {
    std::string file;
    Span span;
    GpuTool tool = GpuTool::query;
    bool has_times = false;
    bool has_several_sweeps = false;
    bool has_uuids = false;
  };

  /// False if they have to agree where they overlap, and do not.
  bool join(GaugeTrack& known, GaugeTrack more, bool must_agree) const {
    if (known.empty() || span_of_track(known).end < span_of_track(more).start) {
      append_track(known, std::move(more));
      return true;
    }
    import_.require_memory(2 * (size_of(known) + size_of(more)) * sizeof(Reading<double>));
    load(known);
    load(more);
    sort_readings(known.readings);
    if (must_agree && !are_same_readings(known.readings, more.readings)) return false;
    join_readings(known.readings, std::move(more.readings));
    import_.shelf->stow(known);
    return true;
  }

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
      if (seen.tool != before.tool && !follows(seen, before)) {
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
      for (auto& [name, track] : card.tracks) shift(track, origin.time_since_epoch());
    }
    if (!start) {
      import.warn(fmt::format("{} does not say on which day it was recorded{}; --start does",
                              log.file, others ? ", so it was put with the other files" : ""));
    }
    others = others.value_or(origin);
  }
}

}  // namespace

std::vector<GpuLog> logs_of_hosts(const GpuLog& log, std::vector<GpuRows> cards,
                                  const std::vector<Target>& metrics, Import& import) {
  const bool has_times = log.clock != LogClock::none;
  if (!has_times) {
    import.warn(log.file + " has no times, so it gives no duration, energy or findings; " +
                (log.tool <= GpuTool::dmon ? "log timestamp, or use dmon -o DT"
                                           : "log several sweeps, each after a line from `date`"));
  }
  if (const auto unnamed = std::ranges::find(cards, "", &GpuRows::label); unnamed != cards.end()) {
    constexpr std::size_t kBytesOfUnnamedRow = 72;
    import.require_memory(unnamed->size() * kBytesOfUnnamedRow);
    auto placed = split_by_place(*unnamed, has_times, log.file);
    if (!has_times && placed.size() == 1 && unnamed->size() > 1)
      import.warn(log.file +
                  " does not tell GPUs apart, so its rows are one series; log index or uuid");
    cards.erase(unnamed);
    std::ranges::move(placed, std::back_inserter(cards));
  }
  forget_shared_uuids(cards);
  const std::vector<std::size_t> measured = measured_metrics(cards, metrics, import);
  if (measured.empty()) return {};
  std::vector<GpuLog> logs;
  ByName<std::size_t> hosts_with_label;
  for (GpuRows& card : cards) {
    // Any rising times keep their order.
    if (!has_times)
      card.set_times([at = 0LL](const GpuRow& /*row*/) mutable { return Time(Duration(at++)); });
    const std::size_t host = hosts_with_label[card.label]++;
    if (host == logs.size()) logs.push_back(log);
    auto& tracks = logs[host].cards.emplace_back(GpuLog::Card{card.uuid, card.label}).tracks;
    auto columns = card.tracks(measured, log.file);
    for (std::size_t at = 0; at < measured.size(); ++at)
      tracks[metrics[measured[at]].name] = std::move(columns[at]);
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
