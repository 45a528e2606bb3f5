#include "node/gpu/gpu_selection.hpp"

#include <algorithm>
#include <set>

#include "base/core/text.hpp"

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
  const auto matches = [&](const std::string& uuid) {
    return lower_case(uuid).starts_with(lower_case(name));
  };
  return indices_where(all, [&](const Gpu& gpu) {
    return matches(gpu.uuid) || std::ranges::any_of(gpu.mig_uuids, matches);
  });
}

/// The candidates for device 0, device 1 and so on.
using Candidates = std::vector<Indices>;

Indices any_of_them(const Candidates& devices) {
  Indices indices;
  for (const Indices& candidates : devices) indices.insert(candidates.begin(), candidates.end());
  return indices;
}

/// CUDA puts the fastest card first, so it numbers only cards of one kind as NVML does.
Candidates in_cuda_order(const std::vector<Gpu>& all, bool pci_order) {
  const bool is_known =
      pci_order || std::ranges::count(all, all.front().name, &Gpu::name) == std::ssize(all);
  Candidates devices;
  for (const Gpu& gpu : all) devices.push_back(is_known ? Indices{gpu.index} : every_index(all));
  return devices;
}

Candidates in_rocm_order(const std::vector<Gpu>& all) {
  Candidates devices;
  for (const Gpu& gpu : all) {
    if (!gpu.rocm_positions) {
      devices.push_back(every_index(all));
      continue;
    }
    for (const std::size_t position : *gpu.rocm_positions) {
      devices.resize(std::max(devices.size(), position + 1));
      devices[position] = {gpu.index};
    }
  }
  return devices;
}

Indices resolve_visible(const std::vector<Gpu>& all, const Candidates& devices, bool in_slurm,
                        std::string_view entry) {
  if (const auto position = parse_number<std::size_t>(entry)) {
    if (*position < devices.size()) return devices[*position];
    // Slurm's cgroup renumbers the cards, and may leave the node's numbers in the variable.
    return in_slurm ? any_of_them(devices) : Indices();
  }
  Indices matched = match_uuid(all, entry);
  if (!matched.empty()) return matched;
  if (entry.starts_with("MIG-")) return every_index(all);
  return indices_where(
      all, [&](const Gpu& gpu) { return gpu.uuid.empty() && entry.starts_with("GPU-"); });
}

/// What a variable such as CUDA_VISIBLE_DEVICES leaves of the devices, in its order.
Candidates left_visible(const std::vector<Gpu>& all, const Candidates& devices, bool in_slurm,
                        const std::optional<std::string>& variable) {
  if (!variable) return devices;
  Candidates visible;
  for (const auto entry : split(*variable, ',')) {
    Indices candidates = resolve_visible(all, devices, in_slurm, trim(entry));
    if (candidates.empty()) break;
    visible.push_back(std::move(candidates));
  }
  return visible;
}

/// The candidates for cuda:0, cuda:1 and so on.
Candidates cuda_devices(const std::vector<Gpu>& all, const GpuRequest& request) {
  if (all.empty()) return {};
  if (all.front().kind != GpuKind::amd) {
    return left_visible(all, in_cuda_order(all, request.pci_order), request.in_slurm,
                        request.visible_devices);
  }
  return left_visible(
      all, left_visible(all, in_rocm_order(all), request.in_slurm, request.rocr_devices),
      request.in_slurm, request.hip_devices ? request.hip_devices : request.visible_devices);
}

/// Those that are named, and a card's only one.
std::vector<std::string> known_instances(const std::vector<Gpu>& all, const GpuRequest& request) {
  std::vector<std::string> names = request.named;
  if (request.visible_devices) {
    for (const auto entry : split(*request.visible_devices, ',')) names.emplace_back(trim(entry));
  }
  std::vector<std::string> instances;
  for (const Gpu& gpu : all) {
    std::ranges::copy_if(gpu.mig_uuids, std::back_inserter(instances),
                         [&](const std::string& uuid) {
                           return gpu.mig_uuids.size() == 1 ||
                                  std::ranges::any_of(names, [&](const std::string& name) {
                                    return name.size() > 4 && uuid.starts_with(name);
                                  });
                         });
  }
  return instances;
}

GpuSelection selection_of(const std::vector<Gpu>& all, const GpuRequest& request,
                          const Indices& indices, bool certain) {
  GpuSelection selection{.certain = certain, .instances = known_instances(all, request)};
  std::ranges::copy_if(all, std::back_inserter(selection.gpus),
                       [&](const Gpu& gpu) { return indices.contains(gpu.index); });
  return selection;
}

}  // namespace

void GpuRequest::read_environment(const Environment& environment) {
  const auto value_of = [&](const char* name) {
    const auto found = environment.find(name);
    return found == environment.end() ? std::nullopt : std::optional(found->second);
  };
  visible_devices = value_of("CUDA_VISIBLE_DEVICES");
  rocr_devices = value_of("ROCR_VISIBLE_DEVICES");
  hip_devices = value_of("HIP_VISIBLE_DEVICES");
  pci_order = value_of("CUDA_DEVICE_ORDER") == "PCI_BUS_ID";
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
  if (!chosen.empty()) return selection_of(all, request, chosen, true);

  const auto devices = cuda_devices(all, request);
  if (request.cuda_index) {
    if (*request.cuda_index >= std::ssize(devices)) {
      return because("there is no cuda:{} ({} visible)", *request.cuda_index,
                     counted(devices.size(), "GPU"));
    }
    const Indices& candidates = devices[*request.cuda_index];
    return selection_of(all, request, candidates, candidates.size() == 1);
  }
  return selection_of(all, request, any_of_them(devices), false);
}

}  // namespace jobwarden
