#pragma once

#include <algorithm>
#include <map>
#include <string>

#include "guard/policy/orders.hpp"

namespace jobwarden::policy {

/// A cause to stop: one of the job's GPUs has had no valid reading for too long.
class SensorWatch {
 public:
  explicit SensorWatch(Duration timeout) : timeout_(timeout) {}

  /// True if every GPU could be read.
  bool read(const Heats& heats, Duration now) {
    std::map<int, Duration> last_valid;
    bool all_valid = true;
    problem_ = kSilent;
    for (const GpuHeat& gpu : heats.gpus) {
      const auto known = last_valid_.find(gpu.gpu);
      const bool valid = gpu.heat != Heat::unknown;
      last_valid[gpu.gpu] = valid || known == last_valid_.end() ? now : known->second;
      if (!valid) problem_ = gpu.text;
      all_valid = all_valid && valid;
    }
    last_valid_ = std::move(last_valid);
    return all_valid;
  }

  Duration blind_at() const {
    Duration oldest = last_valid_.empty() ? Duration::zero() : Duration::max();
    for (const auto& [gpu, read_at] : last_valid_) oldest = std::min(oldest, read_at);
    return oldest + timeout_;
  }

  void announce_loss(Orders& orders, bool before_launch, bool attached) const {
    orders.give(Record{GuardEventKind::telemetry_lost, std::nullopt});
    if (before_launch && attached) {
      orders.warn("cannot read the GPU temperature ({}); the job is left as it is", problem_);
    } else if (before_launch) {
      orders.warn(
          "cannot read the GPU temperature ({}); the job was not started (--no-guard runs it "
          "anyway)",
          problem_);
    } else {
      orders.warn("no valid temperature for {} ({}): stopping the job", format_duration(timeout_),
                  problem_);
    }
  }

 private:
  static constexpr const char* kSilent = "the sensors do not answer";

  Duration timeout_;
  std::map<int, Duration> last_valid_;  // By GPU.
  std::string problem_ = kSilent;
};

}  // namespace jobwarden::policy
