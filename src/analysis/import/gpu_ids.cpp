#include "analysis/import/gpu_ids.hpp"

#include "base/core/text.hpp"

namespace jobwarden {

bool is_unique_id(std::string_view uuid) {
  if (uuid.starts_with("GPU-")) uuid.remove_prefix(4);
  return !uuid.starts_with('[') && lower_case(uuid) != "n/a" &&
         uuid.find_first_not_of("0xX-") != std::string_view::npos;
}

std::string GpuIds::id_for(const std::string& node, const std::string& uuid,
                           const std::string& label) {
  if (!is_unique_id(uuid)) return label;
  const auto [known, is_new] = ids_[uuid].try_emplace(node);
  if (is_new) known->second = taken_[node].insert(label).second ? label : uuid;
  return known->second;
}

std::optional<std::string> GpuIds::node_of(const std::string& uuid) const {
  const auto known = ids_.find(uuid);
  return known == ids_.end() ? std::nullopt : std::optional(known->second.begin()->first);
}

}  // namespace jobwarden
