#include "guard/policy/guard_options.hpp"

#include "base/core/text.hpp"

namespace jobwarden {

Result<DeviceChoice> DeviceChoice::parse(std::string_view text) {
  if (text == "auto") return DeviceChoice{Kind::automatic};
  if (text == "cpu") return DeviceChoice{Kind::cpu};
  if (text == "cuda") return DeviceChoice{Kind::cuda};
  if (text.starts_with("cuda:")) {
    const auto index = parse_number<int>(text.substr(5));
    if (index && *index >= 0) return DeviceChoice{Kind::cuda, index};
  }
  return because("expected auto, cuda, cuda:N or cpu, found {}", excerpt(text));
}

Duration GuardOptions::effective_telemetry_timeout() const {
  if (!telemetry_timeout) return std::max<Duration>(std::chrono::seconds(30), 3 * poll_interval);
  return *telemetry_timeout < 2 * poll_interval ? *telemetry_timeout + poll_interval
                                                : *telemetry_timeout;
}

}  // namespace jobwarden
