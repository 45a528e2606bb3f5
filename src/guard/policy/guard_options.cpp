#include "guard/policy/guard_options.hpp"

#include "base/core/text.hpp"

namespace jobwarden {

Result<Device> Device::parse(std::string_view text) {
  if (text == "auto") return Device{Kind::automatic};
  if (text == "cpu") return Device{Kind::cpu};
  if (text == "cuda") return Device{Kind::cuda};
  if (text.starts_with("cuda:")) {
    const auto index = parse_number<int>(text.substr(5));
    if (index && *index >= 0) return Device{Kind::cuda, index};
  }
  return because("expected auto, cuda, cuda:N or cpu, found {}", excerpt(text));
}

Duration GuardOptions::effective_telemetry_timeout() const {
  if (!telemetry_timeout) return std::max<Duration>(std::chrono::seconds(30), 3 * poll_interval);
  return *telemetry_timeout < 2 * poll_interval ? *telemetry_timeout + poll_interval
                                                : *telemetry_timeout;
}

}  // namespace jobwarden
