#include "guard/supervisor/last_readings.hpp"

#include "base/os/background.hpp"
#include "base/os/signals.hpp"

namespace jobwarden {

using namespace std::chrono_literals;

std::optional<probe::Event> LastReadings::await(Duration limit,
                                                bool (*is_it)(const probe::Event&)) {
  const Duration deadline = monotonic_now() + limit;
  for (bool is_first = true; is_first || (probe_.descriptor() >= 0 && monotonic_now() < deadline);
       is_first = false) {
    if (!is_first) wait_readable({probe_.descriptor()}, deadline - monotonic_now());
    while (auto event = probe_.receive()) {
      if (std::holds_alternative<probe::Problem>(*event) ||
          std::holds_alternative<probe::Faults>(*event))
        hear_(*event);
      if (is_it(*event)) return event;
    }
  }
  return std::nullopt;
}

void LastReadings::await_faults() {
  probe_.send(probe::LookForFaults{});
  await(1s, [](const probe::Event& event) {
    const auto* faults = std::get_if<probe::Faults>(&event);
    return faults != nullptr && faults->was_asked;
  });
}

void LastReadings::sample_until(const std::future<void>& enough, const SignalInbox& signals) {
  probe_.send(probe::StopTemperatures{});
  while (!ready_within(enough, 20ms)) {
    while (const auto signal = signals.next()) {
      if (is_cancellation(*signal)) return;
    }
    await(0s, [](const probe::Event& /*event*/) { return false; });
  }
}

std::optional<Duration> LastReadings::finish_sampling() {
  probe_.send(probe::FinishSampling{});
  const auto last = await(2s, [](const probe::Event& event) {
    return std::holds_alternative<probe::SamplingFinished>(event);
  });
  if (!last) return std::nullopt;
  return std::get<probe::SamplingFinished>(*last).last_round;
}

}  // namespace jobwarden
