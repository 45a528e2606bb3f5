#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/job/job_report.hpp"
#include "model/samples/shares.hpp"

namespace jobwarden {

/// Tracks are filled this many rounds at a time: a write to each of hundreds in turn would miss the
/// cache.
inline constexpr std::size_t kRoundsAtOnce = 32;

template <class Value>
using ByName = std::map<std::string, Value, std::less<>>;

/// map[key], without making a string unless the key is new.
template <class Value>
Value& entry(ByName<Value>& map, std::string_view key) {
  const auto found = map.find(key);
  return found != map.end() ? found->second : map[std::string(key)];
}

template <class Value>
struct Reading {
  Time time;
  std::optional<Value> value;  ///< Nothing if a reading was due and is missing.
};

/// Words in memory or on disk, which any thread may read.
class WordStore {
 public:
  virtual ~WordStore() = default;
  virtual void read(std::size_t first, std::span<std::uint64_t> words) const = 0;
};

/// Sorted readings that are put away until they are needed.
struct StowedReadings {
  static constexpr std::size_t kEvenlySpaced = SIZE_MAX;

  std::shared_ptr<const WordStore> store;
  std::size_t values_at = 0;
  std::size_t times_at = kEvenlySpaced;  ///< Only their distances count.
  std::size_t size = 0;
  Span span;
  std::uint64_t missing_count = 0;  ///< Stands for a missing count, as NaN does for a level.
  double factor = 1;                ///< For levels.
};

/// The readings of one counter or gauge on one node, CPU, socket, GPU or part.
template <class Value>
struct Track {
  std::vector<Reading<Value>> readings;
  Value range{};                       ///< A counter wraps to 0 on reaching this. 0 if unknown.
  std::vector<Time> restarts;          ///< Like the node's, for this counter alone.
  std::vector<StowedReadings> stowed;  ///< These came before `readings`.

  bool empty() const { return readings.empty() && stowed.empty(); }
};

using CounterTrack = Track<std::uint64_t>;
using GaugeTrack = Track<double>;

struct NodeSamples;

/// Readings of a node that take less room than its tracks would, or are on disk.
struct PackedTracks {
  Span span;
  std::size_t unpacked_bytes = 0;  ///< About what aggregating them takes, while it lasts.
  std::size_t kept_bytes = 0;      ///< About what they and their results take throughout.
  /// Adds them, unsorted. Several nodes may be unpacked at once.
  std::function<void(NodeSamples&)> unpack_into;
};

/// Tracks by name, then by id.
struct NodeSamples {
  ByName<ByName<CounterTrack>> counters;
  ByName<ByName<GaugeTrack>> gauges;
  /// In time order, the first reading after each reboot or other seam. No counter runs across one.
  std::vector<Time> restarts;
  /// If set, what the job is charged of the node and of each GPU, where other jobs come and go.
  Shares charged;
  ByName<Shares> gpus_charged;
  std::optional<Duration> step;      ///< Where each node has a sample interval of its own.
  double share = 1;                  ///< Of the node's CPUs, the job's.
  int cpus = 0;                      ///< The number of the job's; 0 if unknown.
  bool gpus_may_be_others = false;   ///< In use before the job, which was never seen on them.
  std::vector<PackedTracks> packed;  ///< Not yet among the tracks.
  /// Of the power that was read, the job's share, if that is not `share`: only its sockets were
  /// read.
  std::optional<double> power_share;
  /// The first series that sorting found to have two values at one time, in words.
  std::string conflict;
};

/// What a file says of a gauge that the catalogue does not, or says differently.
struct GaugeDescription {
  std::string unit;
  Scope scope = Scope::node;
};

/// What holds for the readings of all a job's nodes.
struct InputFacts {
  ByName<GaugeDescription> described;
  ByName<std::string> missing;  ///< Why a source gave no readings of a counter or gauge.
  std::vector<std::string> warnings;
  /// Its shares of the nodes that have no readings, added up. Nothing if it had all of each.
  std::optional<double> silent_share;
  Duration step{};              ///< The intended time between readings; 0 if unknown.
  bool shares_unknown = false;  ///< The job shared its nodes, and the input does not say how.
  bool all_within_job = false;  ///< Even those stamped after its end, as in a job archive.
  /// The gauges whose readings came without times, and were spread over the job.
  std::set<std::string, std::less<>> untimed;
  std::optional<Span> stated_span;  ///< What a file covers beyond the times of its readings.
  std::size_t stowed_bytes = 0;     ///< What the stowed readings take of the memory.
  bool length_is_unknown = false;   ///< Nothing says how long the job was, so its span is made up.
};

/// The raw readings of one job, wherever they came from.
struct SampleSet : InputFacts {
  ByName<NodeSamples> nodes;
};

void warn_once(InputFacts& facts, const std::string& text);

void append_tracks(NodeSamples& into, NodeSamples from);

/// Moves the packed readings to the ends of their tracks.
void unpack(NodeSamples& node);

/// Puts every track in time order. Of readings with the same time, the one added last stays,
/// and the node notes it if they differ.
void sort_readings(SampleSet& samples);
void sort_readings(NodeSamples& node);
/// Returns the first two values that differ at one time, in words.
template <class Value>
std::optional<std::string> sort_readings(std::vector<Reading<Value>>& readings);

/// From the first reading to the last. Needs sorted readings.
std::optional<Span> time_span(const SampleSet& samples);

/// The same for the same sorted readings, however they were written down. A job's is the sum of its
/// nodes'.
std::uint64_t fingerprint(std::string_view name, const NodeSamples& node);

/// Samples, and the job they belong to if the input says.
struct Recording {
  SampleSet samples;
  std::optional<Job> job;
  bool may_hide_pauses = false;    ///< It is of a run that may have had a guard.
  std::map<Time, Duration> steps;  ///< Of a run: its sample interval, from each widening on.
};

}  // namespace jobwarden
