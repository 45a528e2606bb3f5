#include "cluster/worker/division.hpp"

#include <map>

namespace jobwarden {
namespace {

/// The claims of one moment.
class Occupancy {
 public:
  /// `step` is 1 for a claim that begins, and -1 for one that ends.
  void change(const Claim& claim, int step) {
    claims_ += step;
    counted_ += static_cast<double>(step) * claim.count;
    if (claim.takes_rest) taking_rest_ += step;
    for (const int unit : claim.units) {
      holders_[unit] += step;
      if (holders_[unit] == 0) holders_.erase(unit);
    }
  }

  int claims() const { return claims_; }

  double share_of(const Claim& own, double capacity) const {
    const double held = static_cast<double>(holders_.size()) + counted_;
    if (own.takes_rest) return std::max(0.0, 1 - held / capacity) / taking_rest_;
    double units = own.count;
    for (const int unit : own.units) units += 1.0 / holders_.at(unit);
    return units / std::max(capacity, held);
  }

 private:
  std::map<int, int> holders_;
  double counted_ = 0;
  int taking_rest_ = 0;
  int claims_ = 0;
};

}  // namespace

Shares divide(const Claim& own, std::span<const Claim> others, int capacity,
              std::optional<double> alone) {
  std::multimap<Time, std::pair<const Claim*, int>> changes;
  for (const Claim& other : others) {
    if (other.span.overlap(own.span) == Duration::zero()) continue;
    changes.insert({std::max(other.span.start, own.span.start), {&other, 1}});
    changes.insert({std::min(other.span.end, own.span.end), {&other, -1}});
  }
  changes.insert({own.span.end, {&own, 0}});
  Occupancy present;
  present.change(own, 1);
  Shares shares;
  Time from = own.span.start;
  for (const auto& [time, change] : changes) {
    if (time > from || own.span.length() == Duration::zero()) {
      shares.add({from, time},
                 alone && present.claims() == 1 ? *alone : present.share_of(own, capacity));
    }
    from = time;
    present.change(*change.first, change.second);
  }
  return shares;
}

}  // namespace jobwarden
