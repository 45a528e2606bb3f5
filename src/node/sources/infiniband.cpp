#include "node/sources/infiniband.hpp"

#include <algorithm>
#include <optional>

namespace jobwarden {
namespace {

struct Port {
  std::string id;
  std::string folder;
};

std::vector<Port> find_ports(const Sysroot& sysroot) {
  std::vector<Port> ports;
  for (const std::string& device : sysroot.list("sys/class/infiniband")) {
    const std::string folder = fmt::format("sys/class/infiniband/{}/ports", device);
    for (const std::string& number : sysroot.list(folder))
      ports.push_back(
          {fmt::format("{}/{}", device, number), fmt::format("{}/{}/", folder, number)});
  }
  return ports;
}

/// Omni-Path counts flits of 8 bytes, where InfiniBand counts words of 4.
std::uint64_t in_words(std::uint64_t count, const std::string& port) {
  return port.starts_with("hfi1_") ? 2 * count : count;
}

void note_roce(const std::string& id, Round& round) {
  const std::string note = fmt::format(
      "RoCE port {} counts in rcv_data and xmit_data, and its card in eth_rcv and eth_xmit; they "
      "may hold the same bytes",
      id);
  round.add_note(note);
}

}  // namespace

void sample_infiniband(const Sysroot& sysroot, Round& round) {
  constexpr std::uint64_t kSaturated = 0xffff'ffff;
  const auto ports = find_ports(sysroot);
  for (const std::string counter : {"port_rcv_data", "port_xmit_data"}) {
    std::optional<Absence> absence = Absence{"no InfiniBand port", ""};
    for (const auto& [id, folder] : ports) {
      // Older drivers keep their 64-bit counters apart.
      const std::string wide = fmt::format("{}counters_ext/{}_64", folder, counter);
      auto value = sysroot.has(wide) ? sysroot.read_count(wide) : because("");
      if (!value) value = sysroot.read_count(fmt::format("{}counters/{}", folder, counter));
      if (value == kSaturated) {
        round.notes.push_back(fmt::format(
            "InfiniBand port {} has a full 32-bit counter and is not measured while it does", id));
        if (absence)
          absence = {"the InfiniBand counters are 32 bits wide and full",
                     "sudo perfquery -R resets them"};
      } else if (value) {
        round.add_counter(counter, id, in_words(*value, id));
        absence.reset();
        if (sysroot.read_value(folder + "link_layer") == "Ethernet") note_roce(id, round);
      } else if (absence && absence->fix.empty()) {
        absence->reason = "no InfiniBand port has data counters";
      }
    }
    if (absence) round.add_absence(counter, *absence);
  }
}

}  // namespace jobwarden
