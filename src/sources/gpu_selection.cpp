#include "sources/gpu_selection.hpp"

#include <algorithm>
#include <set>

#include "core/text.hpp"

namespace jobwarden {
namespace {

using Indices = std::set<int>;

template <class Test>
Indices indices_where(const std::vector<Gpu>& all, Test test) {
  Indices found;
  for (const Gpu& gpu : all) {
    if (test(gpu)) found.insert(gpu.index);
  }
  return found;
}

Indices every_index(const std::vector<Gpu>& all) {
  return indices_where(all, [](const Gpu&) { return true; });
}

/// By the start of a card's UUID or of one of its MIG instances'.
Indices match_uuid(const std::vector<Gpu>& all, std::string_view name) {
  if (name.starts_with("MIG-GPU-")) name = name.substr(4, name.find('/') - 4);
  if (name.size() <= 4) return {};
  const auto matches = [&](const std::string& uuid) { return uuid.starts_with(name); };
  return indices_where(all, [&](const Gpu& gpu) {
    return matches(gpu.uuid) || std::ranges::any_of(gpu.mig_uuids, matches);
  });
}

/// Whether CUDA numbers the cards as NVML does. It puts the fastest first, and skips broken ones.
bool order_is_known(const std::vector<Gpu>& all, const GpuRequest& request) {
  return std::ranges::all_of(all, [&](const Gpu& gpu) {
    return gpu.amd_device.empty() && (request.pci_order || gpu.name == all.front().name);
  });
}

Indices at_cuda_position(const std::vector<Gpu>& all, const GpuRequest& request,
                         std::size_t position) {
  if (position >= all.size()) return {};
  return order_is_known(all, request) ? Indices{all[position].index} : every_index(all);
}

Indices resolve_visible(const std::vector<Gpu>& all, const GpuRequest& request,
                        std::string_view entry) {
  if (const auto position = parse_number<std::size_t>(entry)) {
    // Slurm's cgroup renumbers the cards, and may leave the node's numbers in the variable.
    if (*position >= all.size() && request.in_slurm) return every_index(all);
    return at_cuda_position(all, request, *position);
  }
  Indices matched = match_uuid(all, entry);
  if (!matched.empty()) return matched;
  if (entry.starts_with("MIG-")) return every_index(all);
  return indices_where(
      all, [&](const Gpu& gpu) { return gpu.uuid.empty() && entry.starts_with("GPU-"); });
}

/// The candidates for cuda:0, cuda:1 and so on.
std::vector<Indices> cuda_devices(const std::vector<Gpu>& all, const GpuRequest& request) {
  std::vector<Indices> devices;
  if (!request.visible_devices) {
    for (std::size_t at = 0; at < all.size(); ++at)
      devices.push_back(at_cuda_position(all, request, at));
    return devices;
  }
  for (const auto entry : split(*request.visible_devices, ',')) {
    Indices candidates = resolve_visible(all, request, trim(entry));
    if (candidates.empty()) break;
    devices.push_back(std::move(candidates));
  }
  return devices;
}

GpuSelection selection_of(const std::vector<Gpu>& all, const Indices& indices, bool certain) {
  GpuSelection selection{.certain = certain};
  std::ranges::copy_if(all, std::back_inserter(selection.gpus),
                       [&](const Gpu& gpu) { return indices.contains(gpu.index); });
  return selection;
}

}  // namespace

void GpuRequest::read_environment(const Environment& environment) {
  if (const auto found = environment.find("CUDA_VISIBLE_DEVICES"); found != environment.end()) {
    visible_devices = found->second;
  }
  const auto order = environment.find("CUDA_DEVICE_ORDER");
  pci_order = order != environment.end() && order->second == "PCI_BUS_ID";
  in_slurm = environment.contains("SLURM_JOB_ID");
}

Result<GpuSelection> select_gpus(const std::vector<Gpu>& all, const GpuRequest& request) {
  Indices chosen;
  for (const auto& name : request.named) {
    const auto index = parse_number<int>(name);
    const Indices matched =
        index ? indices_where(all, [&](const Gpu& gpu) { return gpu.index == *index; })
              : match_uuid(all, name);
    if (matched.empty()) {
      return because("there is no GPU {} ({} found)", printable(name), all.size());
    }
    chosen.insert(matched.begin(), matched.end());
  }
  if (!chosen.empty()) return selection_of(all, chosen, true);

  const auto devices = cuda_devices(all, request);
  if (request.cuda_index) {
    if (*request.cuda_index >= std::ssize(devices)) {
      return because("there is no cuda:{} ({} visible)", *request.cuda_index,
                     counted(devices.size(), "GPU"));
    }
    const Indices& candidates = devices[*request.cuda_index];
    return selection_of(all, candidates, candidates.size() == 1);
  }
  for (const Indices& candidates : devices) chosen.insert(candidates.begin(), candidates.end());
  return selection_of(all, chosen, false);
}

}  // namespace jobwarden
