#include "model/samples/stowed_tracks.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

namespace jobwarden {
namespace {

constexpr std::size_t kAtOnce = 4096;

template <class Value>
void decode_value(const StowedReadings& piece, std::uint64_t word, std::optional<Value>& value) {
  if constexpr (std::is_same_v<Value, double>) {
    value = std::optional(std::bit_cast<double>(word) * piece.factor);
    if (std::isnan(*value)) value.reset();
  } else {
    value = word == piece.missing_count ? std::nullopt : std::optional(word);
  }
}

/// Of the piece's readings from the `first` on.
void decode_times(const StowedReadings& piece, std::size_t first, std::span<Time> times) {
  const Time start = piece.span.start;
  if (piece.times_at == StowedReadings::kEvenlySpaced) {
    const Duration step =
        piece.span.length() / std::max<std::int64_t>(static_cast<std::int64_t>(piece.size) - 1, 1);
    for (Time& time : times) time = start + step * static_cast<std::int64_t>(first++);
    return;
  }
  std::uint64_t origin = 0;
  std::array<std::uint64_t, kAtOnce> words;
  piece.store->read(piece.times_at + first, std::span(words).first(times.size()));
  if (first == 0) {
    origin = words[0];
  } else {
    piece.store->read(piece.times_at, {&origin, 1});
  }
  for (std::size_t at = 0; at < times.size(); ++at)
    times[at] = start + Duration(words[at] - origin);
}

template <class Value>
void append_piece(const StowedReadings& piece, std::vector<Reading<Value>>& readings) {
  std::array<std::uint64_t, kAtOnce> values;
  // On the stack they would be filled with zeros for each piece, however small.
  thread_local std::array<Time, kAtOnce> times;
  std::array<Reading<Value>, 64> few;
  for (std::size_t done = 0; done < piece.size; done += kAtOnce) {
    const std::size_t count = std::min(kAtOnce, piece.size - done);
    piece.store->read(piece.values_at + done, std::span(values).first(count));
    decode_times(piece, done, std::span(times).first(count));
    // Filling a resized vector would write all its memory twice.
    for (std::size_t first = 0; first < count; first += few.size()) {
      const auto part = std::span(few).first(std::min(few.size(), count - first));
      for (std::size_t at = first; Reading<Value> & reading : part) {
        reading.time = times[at];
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
std::span<const Reading<Value>> Stretches<Value>::next() {
  if (given_ == 0) is_in_pieces_ = needs_no_sorting(*track_);
  if (!is_in_pieces_) {
    if (given_++ > 0) return {};
    return at_hand(*track_, room_).readings;
  }
  room_.readings.clear();
  while (room_.readings.empty() && given_ < track_->stowed.size())
    append_piece(track_->stowed[given_++], room_.readings);
  return room_.readings;
}

std::vector<Time> times_of(const GaugeTrack& track) {
  std::vector<Time> times;
  times.reserve(size_of(track));
  if (!needs_no_sorting(track)) {
    GaugeTrack room;
    for (const auto& reading : at_hand(track, room).readings) times.push_back(reading.time);
    return times;
  }
  for (const StowedReadings& piece : track.stowed) {
    for (std::size_t done = 0; done < piece.size; done += kAtOnce) {
      const std::size_t count = std::min(kAtOnce, piece.size - done);
      times.resize(times.size() + count);
      decode_times(piece, done, std::span(times).last(count));
    }
  }
  return times;
}

template class Stretches<std::uint64_t>;
template class Stretches<double>;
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
