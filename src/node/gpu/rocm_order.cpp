#include "node/gpu/rocm_order.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/core/text.hpp"

namespace jobwarden {
namespace {

unsigned node_property(std::string_view properties, std::string_view name) {
  for (const auto line : split(properties, '\n')) {
    if (const auto fields = words(line); fields.size() == 2 && fields.front() == name)
      return parse_number<unsigned>(fields.back()).value_or(0);
  }
  return 0;
}

/// Asks without opening it, which would wake the card. A sysroot need not have a dev/.
bool may_open_render_node(const Path& sysroot, const std::string& render_node) {
  return ::access((sysroot / "dev").c_str(), F_OK) != 0 ||
         ::access((sysroot / "dev/dri" / render_node).c_str(), R_OK | W_OK) == 0;
}

std::vector<Gpu>::iterator card_of_node(const Path& sysroot, std::string_view properties,
                                        const std::string& render_node, std::vector<Gpu>& gpus) {
  std::error_code ignored;
  const auto owner = std::ranges::find_if(gpus, [&](const Gpu& gpu) {
    return std::filesystem::exists(Path(gpu.amd_device) / "drm" / render_node, ignored) ||
           std::filesystem::equivalent(sysroot / "sys/class/drm" / render_node / "device",
                                       gpu.amd_device, ignored);
  });
  if (owner != gpus.end()) return owner;
  // The later partitions of a split card have render nodes of their own, and its PCI slot.
  const unsigned location = node_property(properties, "location_id");
  const std::string slot = fmt::format("{:04x}:{:02x}:{:02x}.", node_property(properties, "domain"),
                                       (location >> 8U) & 0xffU, (location >> 3U) & 0x1fU);
  return std::ranges::find_if(gpus, [&](const Gpu& gpu) {
    return std::filesystem::canonical(gpu.amd_device, ignored)
        .filename()
        .native()
        .starts_with(slot);
  });
}

}  // namespace

void number_as_rocm(const Path& sysroot, std::vector<Gpu>& gpus) {
  const Path folder = sysroot / "sys/class/kfd/kfd/topology/nodes";
  std::vector<int> nodes = numbered_entries(folder);
  std::ranges::sort(nodes);
  std::vector<std::vector<std::size_t>> positions(gpus.size());
  std::size_t next = 0;
  bool has_gpu = false;
  for (const int node : nodes) {
    // The kernel refuses this file for a GPU that our cgroup hides.
    const auto properties = read_file(folder / std::to_string(node) / "properties");
    const unsigned minor = node_property(properties.value_or(""), "drm_render_minor");
    has_gpu = has_gpu || !properties || minor != 0;
    const std::string render_node = fmt::format("renderD{}", minor);
    if (minor == 0 || !may_open_render_node(sysroot, render_node)) continue;
    const auto card = card_of_node(sysroot, *properties, render_node, gpus);
    if (card == gpus.end()) return;
    positions[card - gpus.begin()].push_back(next++);
    card->kfd_ids.push_back(read_value(folder / std::to_string(node) / "gpu_id"));
  }
  if (!has_gpu) return;
  for (std::size_t at = 0; at < gpus.size(); ++at) gpus[at].rocm_positions = positions[at];
}

}  // namespace jobwarden
