#pragma once

#include <optional>

#include "base/core/text.hpp"

namespace jobwarden {

/// From Slurm's "cpu=8,gres/gpu:a100=2,gres/gpu=2", in which the plain entry adds up the typed
/// ones. A site may account for either kind, or neither.
inline std::optional<int> gpus_in_tres(std::string_view resources) {
  std::optional<int> typed;
  for (const auto resource : split(resources, ',')) {
    const auto sides = split(resource, '=');
    const auto count = parse_number<std::uint32_t>(sides.back());
    if (!count || *count > 1'000'000) continue;
    if (sides.front() == "gres/gpu") return static_cast<int>(*count);
    if (sides.front().starts_with("gres/gpu:"))
      typed = std::min(typed.value_or(0) + static_cast<int>(*count), 1'000'000);
  }
  return typed;
}

}  // namespace jobwarden
