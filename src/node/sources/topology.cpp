#include "node/sources/topology.hpp"

#include "base/core/text.hpp"

namespace jobwarden {

std::set<int> parse_cpu_list(std::string_view list) {
  constexpr int kMostCpus = 65'536;
  std::set<int> cpus;
  for (const auto range : split(trim(list), ',')) {
    const auto ends = split(range, '-');
    const auto first = parse_number<int>(ends.front());
    const auto last = parse_number<int>(ends.back());
    if (!first || !last || *last >= kMostCpus) return {};
    for (int cpu = *first; cpu <= *last; ++cpu) cpus.insert(cpu);
  }
  return cpus;
}

Topology read_topology(const Path& sysroot) {
  // The kernel asks each CPU for its speed as the file is read, so read only the first one's part.
  const std::string first_cpu = read_start_of_file(sysroot / "proc/cpuinfo", 512);
  Topology topology{field_of(first_cpu, "vendor_id").value_or(""),
                    parse_number<int>(field_of(first_cpu, "cpu family").value_or("")).value_or(0),
                    parse_number<int>(field_of(first_cpu, "model").value_or("")).value_or(0)};
  const Path cpus = sysroot / "sys/devices/system/cpu";
  const auto allowed = parse_cpu_list(
      field_of(read_file(sysroot / "proc/self/status").value_or(""), "Cpus_allowed_list")
          .value_or(""));
  for (const int cpu : parse_cpu_list(read_value(cpus / "online"))) {
    const Path package = cpus / fmt::format("cpu{}/topology/physical_package_id", cpu);
    topology.socket_of[cpu] = parse_number<int>(read_value(package)).value_or(0);
    if (allowed.empty() || allowed.contains(cpu)) topology.job_cpus.insert(cpu);
  }
  return topology;
}

}  // namespace jobwarden
