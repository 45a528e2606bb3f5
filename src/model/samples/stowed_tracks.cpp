#include "model/samples/stowed_tracks.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

namespace jobwarden {
namespace {

template <class Value>
void decode_value(const StowedReadings& piece, std::uint64_t word, std::optional<Value>& value) {
  if constexpr (std::is_same_v<Value, double>) {
    value = std::optional(std::bit_cast<double>(word) * piece.factor);
    if (std::isnan(*value)) value.reset();
  } else {
    value = word == piece.missing_count ? std::nullopt : std::optional(word);
  }
}

template <class Value>
void append_piece(const StowedReadings& piece, std::vector<Reading<Value>>& readings) {
  constexpr std::size_t kAtOnce = 4096;
  std::array<std::uint64_t, kAtOnce> values;
  std::array<std::uint64_t, kAtOnce> times;
  std::array<Reading<Value>, 64> few;
  const bool is_even = piece.times_at == StowedReadings::kEvenlySpaced;
  const Duration step =
      piece.span.length() / std::max<std::int64_t>(static_cast<std::int64_t>(piece.size) - 1, 1);
  const Time start = piece.span.start;
  std::uint64_t origin = 0;
  for (std::size_t done = 0; done < piece.size; done += kAtOnce) {
    const std::size_t count = std::min(kAtOnce, piece.size - done);
    piece.store->read(piece.values_at + done, std::span(values).first(count));
    if (!is_even) piece.store->read(piece.times_at + done, std::span(times).first(count));
    if (!is_even && done == 0) origin = times[0];
    // Filling a resized vector would write all its memory twice.
    for (std::size_t first = 0; first < count; first += few.size()) {
      const auto part = std::span(few).first(std::min(few.size(), count - first));
      for (std::size_t at = first; Reading<Value> & reading : part) {
        reading.time = start + (is_even ? step * static_cast<std::int64_t>(done + at)
                                        : Duration(times[at] - origin));
        decode_value(piece, values[at++], reading.value);
      }
      readings.insert(readings.end(), part.begin(), part.end());
    }
  }
}

template <class Value>
bool needs_no_sorting(const Track<Value>& track) {
  const auto overlap = [](const auto& one, const auto& next) {
    return next.span.start <= one.span.end;
  };
  return track.readings.empty() &&
         std::ranges::adjacent_find(track.stowed, overlap) == track.stowed.end();
}

}  // namespace

template <class Value>
void load(Track<Value>& track) {
  if (track.stowed.empty()) return;
  std::vector<Reading<Value>> readings;
  readings.reserve(size_of(track));
  for (const StowedReadings& piece : std::exchange(track.stowed, {})) append_piece(piece, readings);
  readings.insert(readings.end(), track.readings.begin(), track.readings.end());
  track.readings = std::move(readings);
}

template <class Value>
const Track<Value>& at_hand(const Track<Value>& track, Track<Value>& room) {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): not copying it is the point
  if (track.stowed.empty()) return track;
  room = track;
  load(room);
  if (!needs_no_sorting(track)) sort_readings(room.readings);
  return room;
}

template <class Value>
void for_each_stretch(const Track<Value>& track,
                      const std::function<void(std::span<const Reading<Value>>)>& visit) {
  Track<Value> room;
  if (!needs_no_sorting(track)) return visit(at_hand(track, room).readings);
  for (const StowedReadings& piece : track.stowed) {
    room.readings.clear();
    append_piece(piece, room.readings);
    visit(room.readings);
  }
}

template void for_each_stretch(const CounterTrack&,
                               const std::function<void(std::span<const Reading<std::uint64_t>>)>&);
template void for_each_stretch(const GaugeTrack&,
                               const std::function<void(std::span<const Reading<double>>)>&);
template void load(CounterTrack&);
template void load(GaugeTrack&);
template const CounterTrack& at_hand(const CounterTrack&, CounterTrack&);
template const GaugeTrack& at_hand(const GaugeTrack&, GaugeTrack&);

void load(NodeSamples& node) {
  unpack(node);
  for_each_track(node, [](auto&, auto&, auto& track) { load(track); });
  sort_readings(node);
}

void load_what_fits(NodeSamples& node) {
  std::size_t stowed = 0;
  for_each_track(node, [&](auto&, auto&, const auto& track) { stowed += size_of(track); });
  unpack(node);
  for_each_track(node, [&]<class Value>(auto&, auto&, Track<Value>& track) {
    if (stowed <= kMostReadingsAtOnce || !std::is_same_v<Value, double> || !needs_no_sorting(track))
      load(track);
  });
  sort_readings(node);
}

bool has_stowed(const NodeSamples& node) {
  bool found = false;
  for_each_track(node, [&](auto&, auto&, const auto& track) { found |= !track.stowed.empty(); });
  return found;
}

}  // namespace jobwarden
