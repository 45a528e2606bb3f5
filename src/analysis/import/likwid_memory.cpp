#include "analysis/import/likwid_memory.hpp"

#include <algorithm>

namespace jobwarden {
namespace {

constexpr std::string_view kOldFirstChannel = "DATA_FROM_LOCAL_DRAM_CHANNEL";

}  // namespace

bool is_dram_channel(std::string_view event) {
  return event.starts_with("DRAM_CHANNEL_") || event == kOldFirstChannel ||
         event == "DATA_TO_LOCAL_DRAM_CHANNEL";
}

Result<BandwidthSource> bandwidth_source(const LikwidSection& section, std::size_t channels) {
  const auto says = [&](std::string_view word) {
    return section.processor.find(word) != std::string::npos;
  };
  // The first Zen has two channels for each die, and counts on each.
  const bool has_two = (says("Ryzen") && !says("Threadripper")) || says("(Zen)") || says("(Zen+)");
  const bool has_four = says("Threadripper") && !says("PRO");
  std::size_t all = has_four ? 4 : 8;
  if (has_two) all = 2;
  if (channels == 0 || channels >= all) return BandwidthSource::counts;
  // On Zen2, LIKWID scales two channels to eight by a topology that the file lacks.
  const bool is_scaled = says("Zen2") && all == 8;
  if (is_scaled && !section.printed_bandwidth.empty()) return BandwidthSource::printed;
  return because("LIKWID counted {} of the {} memory channels{}", channels, all,
                 is_scaled ? ", and printed no bandwidth" : "");
}

double printed_bandwidth_factor(const LikwidSection& section) {
  // Under the old names it divided by the NUMA domains of all sockets, where those of one are due.
  const auto old = std::ranges::find(section.events, kOldFirstChannel, &LikwidEvent::name);
  if (old == section.events.end()) return 1;
  const auto sockets = std::ranges::count_if(old->counts, [](double count) { return count > 0; });
  return std::max(1.0, static_cast<double>(sockets));
}

}  // namespace jobwarden
