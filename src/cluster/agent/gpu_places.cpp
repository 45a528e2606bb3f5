#include "cluster/agent/gpu_places.hpp"

#include <algorithm>
#include <map>

#include "base/core/text.hpp"

namespace jobwarden {
namespace {

template <class Key>
std::vector<std::string> places_by(std::vector<Gpu> gpus, Key key) {
  std::ranges::stable_sort(gpus, {}, key);
  std::vector<std::string> places;
  for (const Gpu& gpu : gpus)
    places.insert(places.end(), std::max<std::size_t>(1, gpu.mig_uuids.size()),
                  std::to_string(gpu.index));
  return places;
}

/// NVML numbers its cards in this order already. An AMD card's folder is a link to its address.
std::vector<std::string> places_by_address(const std::vector<Gpu>& gpus) {
  return places_by(gpus, [](const Gpu& gpu) {
    std::error_code no_link;
    return std::filesystem::read_symlink(gpu.amd_device, no_link).filename().string();
  });
}

/// AMD's device files are in the order of the cards' numbers.
std::vector<std::string> places_by_minor(const std::vector<Gpu>& gpus, const Path& sysroot) {
  std::map<std::string, int> minors;
  for (const Path& folder : entries_of(sysroot / "proc/driver/nvidia/gpus")) {
    const std::string text = read_file(folder / "information").value_or("");
    if (const auto minor = parse_number<int>(field_of(text, "Device Minor").value_or("")))
      minors[field_of(text, "GPU UUID").value_or("?")] = *minor;
  }
  return places_by(gpus, [&](const Gpu& gpu) {
    const auto found = minors.find(gpu.uuid);
    return found == minors.end() ? gpu.index : found->second;
  });
}

}  // namespace

std::vector<std::string> gpu_places(const std::vector<Gpu>& gpus, const Path& sysroot,
                                    std::optional<GpuOrder> order) {
  auto places = places_by_address(gpus);
  if (order == GpuOrder::pci || gpus.size() < 2) return places;
  auto by_minor = places_by_minor(gpus, sysroot);
  if (order == GpuOrder::minor) return by_minor;
  for (std::size_t at = 0; at < places.size(); ++at) {
    if (places[at] != by_minor[at]) places[at].clear();
  }
  return places;
}

}  // namespace jobwarden
