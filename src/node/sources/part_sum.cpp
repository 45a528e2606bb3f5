#include "node/sources/part_sum.hpp"

#include <algorithm>

namespace jobwarden {

void PartSum::add_up(Round& round) {
  Counts now;
  const auto column = std::ranges::find(round.counters, counter_, &Column<std::uint64_t>::name);
  if (column != round.counters.end()) {
    now = {column->values.begin(), column->values.end()};
    round.counters.erase(column);
  }
  note_changes(now, round);
  if (const auto total = advance(now)) round.add_counter(counter_, "", *total);
}

void PartSum::note_changes(const Counts& now, Round& round) const {
  if (!before_) return;
  const auto note = [&](const std::string& part, std::string_view change) {
    round.add_note(fmt::format("{} {} {}", kind_, part, change));
  };
  for (const auto& [part, count] : now) {
    if (!before_->contains(part)) note(part, "appeared, and counts from then on");
  }
  for (const auto& [part, count] : *before_) {
    if (!now.contains(part)) note(part, "could no longer be read, and counts only while it can");
  }
}

std::optional<std::uint64_t> PartSum::advance(const Counts& now) {
  if (!before_) {
    for (const auto& [part, count] : now) total_ += count;
    before_ = now;
  }
  std::uint64_t rise = 0;
  bool any_known = false;
  bool any_fell = false;
  for (const auto& [part, count] : now) {
    const auto known = before_->find(part);
    if (known == before_->end()) continue;
    any_known = true;
    any_fell = any_fell || count < known->second;
    rise += count - known->second;
  }
  // The next reading tells a glitch, which then costs nothing, from a reset.
  held_back_ = any_fell && !held_back_;
  if (held_back_) return std::nullopt;
  before_ = now;
  if (now.empty()) return std::nullopt;
  // The rise is unknown. Going down has the aggregation drop the interval, rather than call it
  // idle.
  total_ = any_fell || !any_known ? 0 : total_ + rise;
  return total_;
}

}  // namespace jobwarden
