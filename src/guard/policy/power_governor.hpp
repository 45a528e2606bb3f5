#pragma once

#include <optional>

#include "model/job/guard_history.hpp"
#include "node/gpu/gpu.hpp"

namespace jobwarden {

/// Chooses the power limit that keeps one card a few degrees under its pause threshold. It knows
/// nothing of the card's cooling, so it works in shares of the limit.
class PowerGovernor {
 public:
  /// It stays between the range's lowest limit and its present one.
  explicit PowerGovernor(const PowerLimit& range) : range_(range) {}

  struct Reading {
    Duration at{};
    double headroom_c = 0;  ///< Below the pause threshold.
    std::optional<double> power_w;
    bool is_idle = false;  ///< So its temperature says nothing about the limit.
  };
  /// The limit to set, if that is to change.
  std::optional<double> read(const Reading& reading);

  /// What it has done so far, without the card's name. Nothing if it has never lowered the limit.
  std::optional<PowerCapping> capping() const;

 private:
  void count(Duration time);
  double follow(double excess_c, Duration time);

  PowerLimit range_;
  double wanted_w_ = range_.present_w;
  double limit_w_ = range_.present_w;
  std::optional<Duration> read_at_;
  std::optional<double> smooth_c_;
  double followed_c_ = 0;
  Duration capped_{};
  double capped_joules_ = 0;
  double lowest_w_ = range_.present_w;
};

}  // namespace jobwarden
