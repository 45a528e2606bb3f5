#include "sources/infiniband.hpp"

#include <algorithm>
#include <optional>

namespace jobwarden {
namespace {

void note_roce(const Path& port, const std::string& id, Round& round) {
  if (read_value(port / "link_layer") != "Ethernet") return;
  const std::string note = fmt::format(
      "RoCE port {} counts in rcv_data and xmit_data, and its card in eth_rcv and eth_xmit; they "
      "may hold the same bytes",
      id);
  if (std::ranges::count(round.notes, note) == 0) round.notes.push_back(note);
}

}  // namespace

void sample_infiniband(const Path& sysroot, Round& round) {
  constexpr std::uint64_t kSaturated = 0xffff'ffff;
  for (const std::string counter : {"port_rcv_data", "port_xmit_data"}) {
    std::optional<Absence> absence = Absence{"no InfiniBand port", ""};
    for (const Path& device : entries_of(sysroot / "sys/class/infiniband")) {
      for (const Path& port : entries_of(device / "ports")) {
        const std::string id = device.filename() / port.filename();
        // Older drivers keep their 64-bit counters apart.
        auto value = read_count(port / "counters_ext" / (counter + "_64"));
        if (!value) value = read_count(port / "counters" / counter);
        if (value == kSaturated) {
          round.notes.push_back(fmt::format(
              "InfiniBand port {} has a full 32-bit counter and is not measured while it does",
              id));
          if (absence)
            absence = {"the InfiniBand counters are 32 bits wide and full",
                       "sudo perfquery -R resets them"};
        } else if (value) {
          round.add_counter(counter, id, value);
          absence.reset();
          note_roce(port, id, round);
        } else if (absence && absence->fix.empty()) {
          absence->reason = "no InfiniBand port has data counters";
        }
      }
    }
    if (absence) round.add_absence(counter, *absence);
  }
}

}  // namespace jobwarden
