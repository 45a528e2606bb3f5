#include "node/sources/traffic.hpp"

#include <set>

#include "base/core/text.hpp"

namespace jobwarden {
namespace {

Result<std::uint64_t> count_in(const std::vector<std::string_view>& fields, std::size_t position,
                               const std::string& file) {
  const auto count =
      position < fields.size() ? parse_number<std::uint64_t>(fields[position]) : std::nullopt;
  if (!count) return because("{} is not as expected", file);
  return *count;
}

/// From "read_bytes 12 samples [bytes] <least> <most> <sum>", which appears with the first read.
Result<std::uint64_t> lustre_bytes(const std::string& stats, std::string_view name,
                                   const std::string& file) {
  for (const auto line : split(stats, '\n')) {
    if (const auto fields = words(line); !fields.empty() && fields.front() == name)
      return count_in(fields, 6, file);
  }
  return 0;
}

/// "nvme0n1" for its path "nvme0c2n1", and nothing for any other disk.
std::string namespace_of(const std::string& disk) {
  const auto controller = disk.starts_with("nvme") ? disk.find('c') : std::string::npos;
  const auto number = disk.find('n', controller);
  return number == std::string::npos ? "" : disk.substr(0, controller) + disk.substr(number);
}

void add_absences(Round& round, std::initializer_list<const char*> counters,
                  const Absence& absence) {
  for (const char* counter : counters) round.add_absence(counter, absence);
}

}  // namespace

void sample_lustre(const Sysroot& sysroot, Round& round) {
  for (const std::string folder : {"proc/fs/lustre/llite/", "sys/kernel/debug/lustre/llite/"}) {
    bool found = false;
    for (const std::string& mount : sysroot.list(folder)) {
      const std::string file = folder + mount + "/stats";
      const auto stats = sysroot.read_file(file);
      if (!stats) continue;
      found = true;
      round.add_counter("lustre_read_bytes", mount, lustre_bytes(*stats, "read_bytes", file));
      round.add_counter("lustre_write_bytes", mount, lustre_bytes(*stats, "write_bytes", file));
    }
    if (found) return;
  }
  // A machine without Lustre has nothing to explain.
  if (sysroot.list("sys/fs/lustre/llite").empty()) return;
  add_absences(round, {"lustre_read_bytes", "lustre_write_bytes"},
               {"only root may read Lustre's statistics",
                "run as root, or let users read /sys/kernel/debug/lustre/llite"});
}

void sample_disks(const Sysroot& sysroot, Round& round) {
  constexpr std::uint64_t kSectorBytes = 512;  // Whatever the disk's own sector size.
  const auto disks = sysroot.list("sys/block");
  // A multipath namespace counts only from Linux 6.2 on, and its paths always.
  std::set<std::string> with_paths;
  for (const std::string& disk : disks) with_paths.insert(namespace_of(disk));
  for (const std::string& disk : disks) {
    const std::string folder = "sys/block/" + disk;
    if (with_paths.contains(disk) || !sysroot.has(folder + "/device")) continue;
    const std::string file = folder + "/stat";
    const std::string stat = sysroot.read_value(file);
    const auto fields = words(stat);
    const auto bytes = [&](std::size_t position) {
      return count_in(fields, position, file).map([](std::uint64_t sectors) {
        return sectors * kSectorBytes;
      });
    };
    round.add_counter("disk_read_bytes", disk, bytes(2));
    round.add_counter("disk_write_bytes", disk, bytes(6));
  }
}

void sample_ethernet(const Sysroot& sysroot, Round& round) {
  for (const std::string& card : sysroot.list("sys/class/net")) {
    const std::string folder = "sys/class/net/" + card;
    if (!sysroot.has(folder + "/device") || sysroot.read_value(folder + "/type") != "1") continue;
    // A paravirtual card, as on Azure, includes its virtual function. A bond is no device.
    if (sysroot.has(folder + "/master/device")) continue;
    round.add_counter("eth_rcv_bytes", card, sysroot.read_count(folder + "/statistics/rx_bytes"));
    round.add_counter("eth_xmit_bytes", card, sysroot.read_count(folder + "/statistics/tx_bytes"));
  }
}

}  // namespace jobwarden
