#include "sources/traffic.hpp"

#include "core/text.hpp"

namespace jobwarden {
namespace {

bool is_hardware(const Path& device) {
  std::error_code ignored;
  return std::filesystem::exists(device / "device", ignored);
}

Result<std::uint64_t> count_in(const std::vector<std::string_view>& fields, std::size_t position,
                               const Path& file) {
  const auto count =
      position < fields.size() ? parse_number<std::uint64_t>(fields[position]) : std::nullopt;
  if (!count) return because("{} is not as expected", file.string());
  return *count;
}

/// From "read_bytes 12 samples [bytes] <least> <most> <sum>", which appears with the first read.
Result<std::uint64_t> lustre_bytes(const std::string& stats, std::string_view name,
                                   const Path& file) {
  for (const auto line : split(stats, '\n')) {
    if (const auto fields = words(line); !fields.empty() && fields.front() == name)
      return count_in(fields, 6, file);
  }
  return 0;
}

void add_absences(Round& round, std::initializer_list<const char*> counters,
                  const Absence& absence) {
  for (const char* counter : counters) round.add_absence(counter, absence);
}

}  // namespace

void sample_lustre(const Path& sysroot, Round& round) {
  for (const char* folder : {"proc/fs/lustre/llite", "sys/kernel/debug/lustre/llite"}) {
    bool found = false;
    for (const Path& mount : entries_of(sysroot / folder)) {
      const auto stats = read_file(mount / "stats");
      if (!stats) continue;
      found = true;
      round.add_counter("lustre_read_bytes", mount.filename(),
                        lustre_bytes(*stats, "read_bytes", mount));
      round.add_counter("lustre_write_bytes", mount.filename(),
                        lustre_bytes(*stats, "write_bytes", mount));
    }
    if (found) return;
  }
  // A machine without Lustre has nothing to explain.
  if (entries_of(sysroot / "sys/fs/lustre/llite").empty()) return;
  add_absences(round, {"lustre_read_bytes", "lustre_write_bytes"},
               {"only root may read Lustre's statistics",
                "run as root, or let users read /sys/kernel/debug/lustre/llite"});
}

void sample_disks(const Path& sysroot, Round& round) {
  constexpr std::uint64_t kSectorBytes = 512;  // Whatever the disk's own sector size.
  for (const Path& disk : entries_of(sysroot / "sys/block")) {
    // NVMe multipath shows each path as a hidden disk beside the namespace.
    if (!is_hardware(disk) || read_value(disk / "hidden") == "1") continue;
    const std::string stat = read_value(disk / "stat");
    const auto bytes = [&](std::size_t position) {
      return count_in(words(stat), position, disk / "stat").map([](std::uint64_t sectors) {
        return sectors * kSectorBytes;
      });
    };
    round.add_counter("disk_read_bytes", disk.filename(), bytes(2));
    round.add_counter("disk_write_bytes", disk.filename(), bytes(6));
  }
}

void sample_ethernet(const Path& sysroot, Round& round) {
  for (const Path& card : entries_of(sysroot / "sys/class/net")) {
    if (!is_hardware(card) || read_value(card / "type") != "1") continue;
    round.add_counter("eth_rcv_bytes", card.filename(), read_count(card / "statistics/rx_bytes"));
    round.add_counter("eth_xmit_bytes", card.filename(), read_count(card / "statistics/tx_bytes"));
  }
}

}  // namespace jobwarden
