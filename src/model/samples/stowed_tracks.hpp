#pragma once

#include "model/samples/sample_set.hpp"

/// Tracks whose readings are stowed, wholly or in part.
namespace jobwarden {

/// Of a node with more readings, the gauges are loaded a stretch at a time.
inline constexpr std::size_t kMostReadingsAtOnce = 1U << 20U;

/// Puts the stowed readings before the others.
template <class Value>
void load(Track<Value>& track);
/// Also sorts them.
void load(NodeSamples& node);
/// Likewise, but for the gauges of a large node that need no sorting.
void load_what_fits(NodeSamples& node);

/// The track itself, or else a sorted copy in `room` that is loaded.
template <class Value>
const Track<Value>& at_hand(const Track<Value>& track, Track<Value>& room);

/// Gives a track's readings in their order, with few of them in memory at a time.
template <class Value>
class Stretches {
 public:
  explicit Stretches(const Track<Value>& track) : track_(&track) {}

  /// Valid until the next call, and empty at the end.
  std::span<const Reading<Value>> next();

 private:
  const Track<Value>* track_;
  Track<Value> room_;
  std::size_t given_ = 0;
  bool is_in_pieces_ = false;
};

template <class Value>
void for_each_stretch(const Track<Value>& track, const auto& visit) {
  Stretches<Value> stretches(track);
  for (auto readings = stretches.next(); !readings.empty(); readings = stretches.next())
    visit(readings);
}

std::vector<Time> times_of(const GaugeTrack& track);

template <class Value>
std::size_t size_of(const Track<Value>& track) {
  std::size_t size = track.readings.size();
  for (const StowedReadings& piece : track.stowed) size += piece.size;
  return size;
}

/// Of a track that is not empty, and whose own readings are sorted.
template <class Value>
Span span_of_track(const Track<Value>& track) {
  Span span{Time::max(), Time::min()};
  if (!track.readings.empty()) span = {track.readings.front().time, track.readings.back().time};
  for (const StowedReadings& piece : track.stowed)
    span = {std::min(span.start, piece.span.start), std::max(span.end, piece.span.end)};
  return span;
}

template <class Value>
void shift(Track<Value>& track, Duration by) {
  for (auto& reading : track.readings) reading.time += by;
  for (Time& restart : track.restarts) restart += by;
  for (StowedReadings& piece : track.stowed)
    piece.span = {piece.span.start + by, piece.span.end + by};
}

/// Where two have the same time, that of `more` will count.
template <class Value>
void append_track(Track<Value>& track, Track<Value> more) {
  if (!track.readings.empty()) load(more);
  track.stowed.insert(track.stowed.end(), more.stowed.begin(), more.stowed.end());
  track.restarts.insert(track.restarts.end(), more.restarts.begin(), more.restarts.end());
  if (track.readings.empty()) {
    track.readings = std::move(more.readings);
  } else {
    track.readings.insert(track.readings.end(), more.readings.begin(), more.readings.end());
  }
}

template <class Value>
ByName<ByName<Track<Value>>>& tracks_of_kind(NodeSamples& node) {
  if constexpr (std::is_same_v<Value, double>) {
    return node.gauges;
  } else {
    return node.counters;
  }
}

/// Calls visit(name, id, track) for the counters and the gauges.
void for_each_track(auto& node, const auto& visit) {
  for (auto& [name, by_id] : node.counters) {
    for (auto& [id, track] : by_id) visit(name, id, track);
  }
  for (auto& [name, by_id] : node.gauges) {
    for (auto& [id, track] : by_id) visit(name, id, track);
  }
}

bool has_stowed(const NodeSamples& node);

}  // namespace jobwarden
