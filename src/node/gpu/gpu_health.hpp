#pragma once

#include <map>
#include <optional>
#include <vector>

#include "model/job/gpu_fault.hpp"

namespace jobwarden {

/// What lasts of a card's faults, as far as it could be read.
struct GpuHealth {
  std::optional<unsigned long long> ecc_errors;  ///< Uncorrected, since the driver was loaded.
  std::map<int, bool> conditions;                ///< By the fault's code.
};

struct CardFault {
  int gpu = 0;
  GpuFault fault;
  bool was_there = false;  ///< At the first look, so nobody knows since when.

  void serialize(auto& archive) { archive(gpu, fault, was_there); }
};

/// Turns successive looks at the cards' health into faults, each told once.
class HealthTracker {
 public:
  /// A contained memory error is counted as an ECC error too, but needs no reset.
  void note_xid(int gpu, GpuFault xid) {
    constexpr int kContainedError = 94;
    if (xid.code == kContainedError) known_[gpu].ecc_errors.reset();
  }

  std::vector<CardFault> news_in(int gpu, const GpuHealth& health) {
    GpuHealth& known = known_[gpu];
    std::vector<CardFault> news;
    if (known.ecc_errors && health.ecc_errors > known.ecc_errors)
      news.push_back({gpu, {GpuFault::kEccError}});
    if (health.ecc_errors) known.ecc_errors = health.ecc_errors;
    for (const auto& [code, holds] : health.conditions) {
      const bool is_first = !known.conditions.contains(code);
      if (holds && !known.conditions[code]) news.push_back({gpu, {code}, is_first});
      known.conditions[code] = holds;
    }
    return news;
  }

 private:
  std::map<int, GpuHealth> known_;
};

}  // namespace jobwarden
