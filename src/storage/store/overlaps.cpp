#include "storage/store/overlaps.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace jobwarden {
namespace {

/// The share of a run's energy that falls into `part` of its time.
double energy_share(std::span<const float> power, Span run, Span part) {
  const double mean = mean_of(power);
  const double length = to_seconds(run.length());
  if (!(mean > 0)) return to_seconds(part.length()) / length;
  const auto cells = static_cast<double>(power.size());
  const double from = to_seconds(part.start - run.start) / length * cells;
  const double to = to_seconds(part.end - run.start) / length * cells;
  double sum = 0;
  for (auto at = static_cast<std::size_t>(from); at < power.size(); ++at) {
    const auto left = static_cast<double>(at);
    if (left >= to) break;
    sum += (std::isnan(power[at]) ? mean : power[at]) *
           (std::min(to, left + 1) - std::max(from, left));
  }
  return sum / (mean * cells);
}

/// Adds up what each claim has counted too much.
class Excess {
 public:
  explicit Excess(std::span<const UnitClaim> claims)
      : claims_(claims), seconds_(claims.size()), joules_(claims.size()) {}

  /// These claims have one unit throughout `span`.
  void add(Span span, const std::set<std::size_t>& holders) {
    double asked = 0;
    for (const std::size_t at : holders) asked += claims_[at].share;
    if (asked <= 1 + kRounding) return;
    const double too_much = 1 - 1 / asked;
    const double joules = joules_of_unit(span, holders);
    for (const std::size_t at : holders) {
      seconds_[at] += too_much * to_seconds(span.length());
      joules_[at] += too_much * claims_[at].share * joules;
    }
  }

  CountedPart part_of(std::size_t at) const {
    const UnitClaim& claim = claims_[at];
    const double held = to_seconds(claim.span.length()) * static_cast<double>(claim.units.size());
    const auto rest = [](double excess, double whole) {
      return whole > 0 ? std::max(0.0, 1 - excess / whole) : 1;
    };
    return {rest(seconds_[at], held), rest(joules_[at], claim.joules.value_or(0))};
  }

 private:
  static constexpr double kRounding = 1e-9;

  /// The run with the fewest units and the shortest time saw it in the most detail.
  double joules_of_unit(Span span, const std::set<std::size_t>& holders) {
    const std::size_t best = std::ranges::min(holders, {}, [&](std::size_t at) {
      return std::tuple(!claims_[at].joules, claims_[at].units.size(), claims_[at].span.length());
    });
    const UnitClaim& witness = claims_[best];
    if (!power_.contains(best)) power_[best] = witness.load_power();
    return witness.joules.value_or(0) * energy_share(power_[best], witness.span, span) /
           (witness.share * static_cast<double>(witness.units.size()));
  }

  std::span<const UnitClaim> claims_;
  std::vector<double> seconds_;
  std::vector<double> joules_;
  std::map<std::size_t, Cells> power_;
};

}  // namespace

std::vector<CountedPart> counted_parts(std::span<const UnitClaim> claims) {
  // For each unit, the claims that begin or end at each time.
  std::map<std::string_view, std::multimap<Time, std::size_t>> changes;
  for (std::size_t at = 0; at < claims.size(); ++at) {
    if (claims[at].share <= 0) continue;
    for (const std::string& unit : claims[at].units)
      changes[unit].insert({{claims[at].span.start, at}, {claims[at].span.end, at}});
  }
  Excess excess(claims);
  for (const auto& [unit, of_unit] : changes) {
    std::set<std::size_t> holders;
    Time before = of_unit.begin()->first;
    for (const auto& [time, at] : of_unit) {
      if (time > before) excess.add({before, time}, holders);
      before = time;
      if (holders.erase(at) == 0) holders.insert(at);
    }
  }
  std::vector<CountedPart> parts(claims.size());
  for (std::size_t at = 0; at < claims.size(); ++at) parts[at] = excess.part_of(at);
  return parts;
}

}  // namespace jobwarden
