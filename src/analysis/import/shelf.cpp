#include "analysis/import/shelf.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace jobwarden {
namespace {

std::uint64_t count_that_is_unused(const std::vector<Reading<std::uint64_t>>& readings) {
  // Steps of this size reach every number, in an order that no counter follows.
  constexpr std::uint64_t kStride = 0x9e3779b97f4a7c15;
  std::uint64_t count = kStride;
  while (std::ranges::count(readings, count, &Reading<std::uint64_t>::value) > 0) count += kStride;
  return count;
}

}  // namespace

std::size_t Shelf::put(std::span<const std::uint64_t> words) {
  const std::scoped_lock lock(mutex_);
  const std::size_t first = full_pages_ * kPageWords + open_.size();
  while (!words.empty()) {
    const auto part = words.first(std::min(words.size(), kPageWords - open_.size()));
    open_.insert(open_.end(), part.begin(), part.end());
    words = words.subspan(part.size());
    if (open_.size() < kPageWords) break;
    if (kept_.size() < most_pages_) {
      kept_.push_back(open_);
    } else {
      file_.append(std::as_bytes(std::span(open_)));
    }
    open_.clear();
    ++full_pages_;
  }
  return first;
}

void Shelf::read(std::size_t first, std::span<std::uint64_t> words) const {
  while (!words.empty()) {
    const std::size_t page = first / kPageWords;
    const auto part = words.first(std::min(words.size(), kPageWords - first % kPageWords));
    std::unique_lock lock(mutex_);
    if (page < kept_.size() || page == full_pages_) {
      const auto& from = page < kept_.size() ? kept_[page] : open_;
      std::copy_n(&from[first % kPageWords], part.size(), part.begin());
    } else {
      lock.unlock();
      file_.read((first - most_pages_ * kPageWords) * sizeof(std::uint64_t),
                 std::as_writable_bytes(part));
    }
    first += part.size();
    words = words.subspan(part.size());
  }
}

std::size_t Shelf::bytes_in_memory() const {
  const std::scoped_lock lock(mutex_);
  return (kept_.size() * kPageWords + open_.size()) * sizeof(std::uint64_t);
}

template <class Value>
void Shelf::stow(Track<Value>& track) {
  if (track.readings.empty()) return;
  const auto readings = std::exchange(track.readings, {});
  StowedReadings piece{.store = shared_from_this(),
                       .size = readings.size(),
                       .span = {readings.front().time, readings.back().time}};
  Value missing{};
  if constexpr (std::is_same_v<Value, double>) {
    missing = NAN;
  } else {
    missing = piece.missing_count = count_that_is_unused(readings);
  }
  std::vector<std::uint64_t> words(readings.size());
  std::ranges::transform(readings, words.begin(), [&](const auto& reading) {
    return std::bit_cast<std::uint64_t>(reading.value.value_or(missing));
  });
  piece.values_at = put(words);
  const auto is_another_step = [&](const auto& one, const auto& next) {
    return next.time - one.time != readings[1].time - readings[0].time;
  };
  if (std::ranges::adjacent_find(readings, is_another_step) != readings.end()) {
    std::ranges::transform(readings, words.begin(), [](const auto& reading) {
      return reading.time.time_since_epoch().count();
    });
    piece.times_at = put(words);
  }
  track.stowed.push_back(std::move(piece));
}

template void Shelf::stow(CounterTrack&);
template void Shelf::stow(GaugeTrack&);

void Shelf::stow(NodeSamples& node) {
  for_each_track(node, [&](auto&, auto&, auto& track) { stow(track); });
}

}  // namespace jobwarden
