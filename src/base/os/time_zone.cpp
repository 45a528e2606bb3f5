#include "base/os/time_zone.hpp"

#include <cstdlib>
#include <ctime>

#include "base/core/text.hpp"
#include "base/core/time.hpp"
#include "base/os/environment.hpp"
#include "base/os/files.hpp"

namespace jobwarden {

Result<bool> set_time_zone(std::string_view zone) {
  std::string setting(zone);
  const Path file = Path(variable("TZDIR").value_or("/usr/share/zoneinfo")) / zone;
  const auto at_noon = parse_time(fmt::format("1970-01-02T12:00{}", zone == "UTC" ? "Z" : zone));
  if (at_noon && zone.find_first_of("+-UZ") == 0) {
    // POSIX counts westwards.
    const auto west = std::chrono::floor<std::chrono::minutes>(at_noon->time_since_epoch() -
                                                               std::chrono::hours(36))
                          .count();
    setting = west == 0
                  ? "UTC0"
                  : fmt::format("<{}{:02}{:02}>{}{}:{:02}", west < 0 ? '+' : '-',
                                std::abs(west) / 60, std::abs(west) % 60, west < 0 ? '-' : '+',
                                std::abs(west) / 60, std::abs(west) % 60);
  } else if (read_start_of_file(file, 4) != "TZif") {
    // The C library would take an unknown name for UTC.
    return because(
        "expected UTC, an offset such as +01:00, or a zone such as Europe/Oslo, found {}",
        excerpt(zone));
  }
  ::setenv("TZ", setting.c_str(), 1);
  ::tzset();
  return true;
}

}  // namespace jobwarden
