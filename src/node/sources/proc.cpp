#include "node/sources/proc.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "base/core/text.hpp"

namespace jobwarden {
namespace {

/// The first numbers that follow `key` at the start of a line.
template <std::size_t Count>
Result<std::array<std::uint64_t, Count>> numbers_after(const Result<std::string_view>& text,
                                                       const Path& path, std::string_view key) {
  if (!text) return tl::unexpected(text.error());
  for (auto at = text->find(key); at != std::string_view::npos; at = text->find(key, at + 1)) {
    if (at > 0 && (*text)[at - 1] != '\n') continue;
    std::string_view rest = text->substr(at + key.size());
    rest = rest.substr(0, rest.find('\n'));
    const auto take = [&](std::uint64_t& number) {
      rest = trim(rest);
      const std::string_view word = rest.substr(0, rest.find(' '));
      rest.remove_prefix(word.size());
      const auto parsed = parse_number<std::uint64_t>(word);
      number = parsed.value_or(0);
      return parsed.has_value();
    };
    std::array<std::uint64_t, Count> numbers{};
    if (std::all_of(numbers.begin(), numbers.end(), take)) return numbers;
  }
  return because("{} has no valid '{}' line", path.string(), trim(key));
}

}  // namespace

void sample_cpu_ticks(KeptFile& stat, Round& round) {
  // Guest time, in the fields after these, is already part of user time.
  constexpr std::size_t kFields = 8;
  const auto ticks = numbers_after<kFields>(stat.read(), stat.path(), "cpu ");
  round.add_counter("cpu_ticks_user", "", ticks.map([](const auto& in) { return in[0] + in[1]; }));
  round.add_counter("cpu_ticks_system", "", ticks.map([](const auto& in) { return in[2]; }));
  // iowait can go down, but only by handing its time to idle, so the sum does not.
  round.add_counter("cpu_ticks_total", "", ticks.map([](const auto& in) {
    return std::accumulate(in.begin(), in.end(), std::uint64_t{0});
  }));
}

void sample_memory(KeptFile& meminfo, Round& round) {
  const auto text = meminfo.read();
  const auto bytes = [&](std::string_view key) {
    return numbers_after<1>(text, meminfo.path(), key).map([](const auto& kibibytes) {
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
