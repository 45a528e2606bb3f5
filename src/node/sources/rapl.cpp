#include "node/sources/rapl.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/core/text.hpp"

namespace jobwarden {
namespace {

// No socket draws more, so a larger step down is a reset (as after a suspend), not a wrap.
constexpr double kMostMicrowatts = 1e9;

}  // namespace

Rapl::Rapl(const Path& sysroot, std::string_view cpu_vendor) {
  constexpr std::string_view kPackage = "package-";
  for (const Path& zone : entries_of(sysroot / "sys/class/powercap")) {
    // psys contains the packages, core is inside one, and intel-rapl-mmio repeats them.
    const std::string name = read_value(zone / "name");
    if (!zone.filename().native().starts_with("intel-rapl:") || !name.starts_with(kPackage))
      continue;
    std::string id = name.substr(kPackage.size());
    // Some kernels give each of AMD's dies a zone, and each repeats its socket. Intel's do not.
    if (cpu_vendor == "AuthenticAMD") id = id.substr(0, id.find("-die-"));
    if (std::ranges::count(packages_, id, &Package::id) > 0) continue;
    packages_.push_back(
        {zone / "energy_uj", id, read_count(zone / "max_energy_range_uj").value_or(0)});
    if (::access(packages_.back().counter.c_str(), R_OK) != 0) {
      absence_ = {
          "only root may read the RAPL energy counters",
          "sudo chmod a+r /sys/class/powercap/intel-rapl:*/energy_uj (again after each boot)"};
    }
  }
  if (packages_.empty())
    absence_ = {"no RAPL energy counter",
                "sudo modprobe intel_rapl_msr; a virtual machine has none"};
  if (absence_) packages_.clear();
}

std::optional<Duration> Rapl::longest_pause() const {
  if (packages_.empty()) return std::nullopt;
  const auto range = static_cast<double>(std::ranges::min(packages_, {}, &Package::range).range);
  return from_seconds(std::clamp(range / kMostMicrowatts / 2, 0.05, 30.0));
}

void Rapl::keep_up(Duration now) {
  for (Package& package : packages_) {
    package.total = read_count(package.counter).map([&](std::uint64_t value) {
      const std::uint64_t before = std::exchange(package.last, value).value_or(value);
      const double seconds = std::max(1.0, to_seconds(now - std::exchange(package.read_at, now)));
      const std::uint64_t rise = value >= before ? value - before : package.range - before + value;
      const bool reset = value < before && (before > package.range ||
                                            static_cast<double>(rise) > kMostMicrowatts * seconds);
      // Going down ourselves has the aggregation drop that interval.
      return package.sum = reset ? 0 : package.sum + rise;
    });
  }
}

void Rapl::sample(Round& round) {
  if (absence_) round.add_absence("energy_uj", *absence_);
  keep_up(round.monotonic);
  for (const Package& package : packages_)
    round.add_counter("energy_uj", package.id, package.total);
}

}  // namespace jobwarden
