// The benchmark of --cap-power: a 600 W card in a room that is too warm for it, for an hour.

#include "guard/policy/power_governor.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

namespace jobwarden {
namespace {

using namespace std::chrono_literals;

constexpr double kIdleW = 90;

/// The gains and the lags, as multiples of the measured card's.
struct CardModel {
  double quick_gain, slow_gain, quick_lag, slow_lag;

  double best_power_w() const {
    return std::min(600.0, (88 - 52.8) / (0.0253 * quick_gain + 0.0557 * slow_gain));
  }
};

double speed_at(double watts) {
  constexpr std::array<std::pair<double, double>, 5> kSpeeds{
      {{kIdleW, 0}, {300, 0.63}, {400, 0.79}, {500, 0.89}, {600, 1}}};
  const auto* above = std::ranges::find_if(kSpeeds.begin() + 1, kSpeeds.end() - 1,
                                           [&](const auto& point) { return point.first >= watts; });
  const auto* below = above - 1;
  return std::lerp(below->second, above->second,
                   (watts - below->first) / (above->first - below->first));
}

struct HotHour {
  double share_of_best = 0;
  int last_pause_s = 0;
  double swing = 0;  // Of the limit in the second half, against its size.
};

HotHour simulate_hour(const CardModel& card, unsigned seed) {
  constexpr int kSeconds = 3600;
  std::mt19937 random(seed);
  std::normal_distribution noise(0.0, 0.5);
  PowerGovernor governor({100, 600});
  HotHour hour;
  double limit_w = 600;
  double quick_w = kIdleW;
  double slow_w = kIdleW;
  bool paused = false;
  std::vector<double> limits;
  governor.read({0s, 90 - 60, kIdleW, true});
  for (int second = 1; second <= kSeconds; ++second) {
    const double power_w = paused ? kIdleW : limit_w;
    quick_w += (power_w - quick_w) * -std::expm1(-1 / (0.5 * card.quick_lag));
    slow_w += (power_w - slow_w) * -std::expm1(-1 / (52 * card.slow_lag));
    const double read_c = std::round(52.8 + 0.0253 * card.quick_gain * quick_w +
                                     0.0557 * card.slow_gain * slow_w + noise(random));
    hour.share_of_best += speed_at(power_w) / speed_at(card.best_power_w()) / kSeconds;
    limit_w = governor.read({second * 1s, 90 - read_c, power_w, paused}).value_or(limit_w);
    if (!paused && read_c >= 90) hour.last_pause_s = second;
    paused = read_c >= (paused ? 80 : 90);
    if (second > kSeconds / 2) limits.push_back(limit_w);
  }
  const auto [lowest, highest] = std::ranges::minmax(limits);
  hour.swing = (highest - lowest) / highest;
  return hour;
}

TEST(PowerGovernor, GetsNearlyAllTheWorkFromCardsOfAnyCooling) {
  HotHour worst{.share_of_best = 2};
  for (int kind = 0; kind < 81; ++kind) {
    const auto factor = [&](int place) { return std::array{1.0, 0.5, 2.0}.at(kind / place % 3); };
    const HotHour hour = simulate_hour({factor(1), factor(3), factor(9), factor(27)}, kind);
    EXPECT_GE(hour.share_of_best, 0.93) << kind;
    EXPECT_LE(hour.last_pause_s, 5) << kind;
    EXPECT_LE(hour.swing, 0.06) << kind;
    if (kind == 0)
      fmt::print("The model: {:.3f} of the work, last pause at {} s, swing {:.3f}\n",
                 hour.share_of_best, hour.last_pause_s, hour.swing);
    worst = {std::min(worst.share_of_best, hour.share_of_best),
             std::max(worst.last_pause_s, hour.last_pause_s), std::max(worst.swing, hour.swing)};
  }
  fmt::print("The worst of 81: {:.3f} of the work, swing {:.3f}, last pause at {} s\n",
             worst.share_of_best, worst.swing, worst.last_pause_s);
}

TEST(PowerGovernor, LeavesACoolCardAloneAndKeepsItsLimitThroughAPause) {
  PowerGovernor governor({100, 600});
  Duration now{};
  for (const double celsius : {40, 55, 65, 70, 72})
    EXPECT_EQ(governor.read({now += 1s, 90 - celsius}), std::nullopt);
  EXPECT_EQ(governor.capping(), std::nullopt);
  EXPECT_LT(governor.read({now += 1s, -1}).value_or(600), 600);
  for (int second = 0; second < 100; ++second)
    EXPECT_EQ(governor.read({now += 1s, 40, 90, true}), std::nullopt);
  EXPECT_EQ(governor.capping().value_or(PowerCapping{}).time, 100s);
}

}  // namespace
}  // namespace jobwarden
