#include "guard/policy/power_governor.hpp"

#include <algorithm>
#include <cmath>

namespace jobwarden {
namespace {

// tests/guard/power_governor_test.cpp holds these to cards of very different cooling.
constexpr double kAimBelowPauseC = 3;
constexpr double kFarBelowC = 15;  // Further below the aim, all temperatures are alike.
constexpr double kPerDegreeOfRise = 0.07;
constexpr double kPerDegreeSecond = 0.001;
constexpr double kPerDegreeSecondNearPause = 0.01;
constexpr double kLargestCut = 0.3;
constexpr double kSmoothingSeconds = 5;
constexpr double kNoiseC = 0.8;
constexpr double kSmallestChange = 0.01;
constexpr double kLongestStepSeconds = 5;

}  // namespace

/// How far the temperature has risen, without the sensor's noise.
double PowerGovernor::follow(double excess_c, Duration time) {
  if (!smooth_c_) smooth_c_ = followed_c_ = excess_c;
  *smooth_c_ += (excess_c - *smooth_c_) * -std::expm1(-to_seconds(time) / kSmoothingSeconds);
  const double before = followed_c_;
  followed_c_ = std::clamp(followed_c_, *smooth_c_ - kNoiseC, *smooth_c_ + kNoiseC);
  return followed_c_ - before;
}

std::optional<double> PowerGovernor::read(const Reading& reading) {
  const Duration time = reading.at - std::exchange(read_at_, reading.at).value_or(reading.at);
  count(time);
  const double excess_c = std::max(kAimBelowPauseC - reading.headroom_c, -kFarBelowC);
  const double rise_c = follow(excess_c, time);
  // An idle card cools. Acting on that would have the job come back at full power.
  if (reading.is_idle) return std::nullopt;
  const double seconds = std::min(to_seconds(time), kLongestStepSeconds);
  const double cut = kPerDegreeOfRise * rise_c +
                     seconds * (kPerDegreeSecond * excess_c +
                                kPerDegreeSecondNearPause * std::max(0.0, excess_c - 1));
  // A limit above what the card draws does nothing.
  if (cut > 0 && reading.power_w) wanted_w_ = std::min(wanted_w_, *reading.power_w * 1.1);
  wanted_w_ = std::clamp(wanted_w_ * std::exp(-std::clamp(cut, -kLargestCut, kLargestCut)),
                         range_.lowest_w, range_.present_w);

  const bool is_at_an_end = wanted_w_ == range_.lowest_w || wanted_w_ == range_.present_w;
  if (wanted_w_ == limit_w_ ||
      (!is_at_an_end && std::abs(wanted_w_ - limit_w_) < kSmallestChange * limit_w_))
    return std::nullopt;
  limit_w_ = std::clamp(is_at_an_end ? wanted_w_ : std::round(wanted_w_), range_.lowest_w,
                        range_.present_w);
  lowest_w_ = std::min(lowest_w_, limit_w_);
  return limit_w_;
}

void PowerGovernor::count(Duration time) {
  if (limit_w_ == range_.present_w) return;
  capped_ += time;
  capped_joules_ += limit_w_ * to_seconds(time);
}

std::optional<PowerCapping> PowerGovernor::capping() const {
  if (lowest_w_ == range_.present_w) return std::nullopt;
  return PowerCapping{
      .time = capped_,
      .usual_w = range_.present_w,
      .lowest_w = lowest_w_,
      .mean_w = capped_ > Duration{} ? capped_joules_ / to_seconds(capped_) : limit_w_};
}

}  // namespace jobwarden
