#include "sources/proc.hpp"

#include <numeric>

#include "core/text.hpp"

namespace jobwarden {
namespace {

/// The numbers that follow `key` on its line, at least `count` of them.
Result<std::vector<std::uint64_t>> numbers_after(const Result<std::string>& text, const Path& path,
                                                 std::string_view key, std::size_t count) {
  if (!text) return tl::unexpected(text.error());
  for (const auto line : split(*text, '\n')) {
    if (!line.starts_with(key)) continue;
    std::vector<std::uint64_t> numbers;
    for (const auto word : words(line.substr(key.size()))) {
      const auto number = parse_number<std::uint64_t>(word);
      if (!number) break;
      numbers.push_back(*number);
    }
    if (numbers.size() >= count) return numbers;
  }
  return because("{} has no valid '{}' line", path.string(), trim(key));
}

}  // namespace

void sample_cpu_ticks(const Path& sysroot, Round& round) {
  // Guest time, in the fields after these, is already part of user time.
  constexpr std::ptrdiff_t kFields = 8;
  const Path path = sysroot / "proc/stat";
  const auto ticks = numbers_after(read_file(path), path, "cpu ", kFields);
  round.add_counter("cpu_ticks_user", "", ticks.map([](const auto& in) { return in[0] + in[1]; }));
  round.add_counter("cpu_ticks_system", "", ticks.map([](const auto& in) { return in[2]; }));
  // iowait can go down, but only by handing its time to idle, so the sum does not.
  round.add_counter("cpu_ticks_total", "", ticks.map([](const auto& in) {
    return std::accumulate(in.begin(), in.begin() + kFields, std::uint64_t{0});
  }));
}

void sample_memory(const Path& sysroot, Round& round) {
  const Path path = sysroot / "proc/meminfo";
  const auto text = read_file(path);
  const auto bytes = [&](std::string_view key) {
    return numbers_after(text, path, key, 1).map([](const auto& kibibytes) {
      return static_cast<double>(kibibytes.front()) * 1024;
    });
  };
  round.add_gauge("mem_free", "", bytes("MemFree:"));
  round.add_gauge("mem_dirty", "", bytes("Dirty:"));
  round.add_gauge("mem_available", "", bytes("MemAvailable:"));
  round.add_gauge("mem_total", "", bytes("MemTotal:"));
}

std::string read_boot_id() {
  // Not under the sysroot: it names the boot that our monotonic clock belongs to.
  return read_value("/proc/sys/kernel/random/boot_id");
}

}  // namespace jobwarden
