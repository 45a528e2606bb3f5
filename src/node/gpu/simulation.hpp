#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "base/core/time.hpp"
#include "node/gpu/gpu_driver.hpp"

namespace jobwarden {

/// Made-up temperatures for a rehearsal. Each holds from its time until the next.
struct Simulation {
  std::vector<std::pair<Duration, double>> steps;

  /// "0:60,3:92,6:70", in second:°C.
  static Result<Simulation> parse(std::string_view text);
  double celsius_at(Duration elapsed) const;

  void serialize(auto& archive) { archive(steps); }
};

/// One card that has nothing but those temperatures.
class SimulatedDriver final : public GpuDriver {
 public:
  SimulatedDriver(Simulation simulation, Duration start)
      : simulation_(std::move(simulation)), start_(start) {}

  Result<std::vector<Gpu>> list() override;
  std::vector<GpuReading> read(const std::vector<Gpu>& gpus, bool all_figures) override;

 private:
  Simulation simulation_;
  Duration start_;  // On the monotonic clock.
};

}  // namespace jobwarden
