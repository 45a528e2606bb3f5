#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/core/names.hpp"

namespace jobwarden {

enum class Blame : std::uint8_t { unknown, program, card };
inline constexpr auto blame_name = name_values<Blame>("unknown", "program", "card");

/// Something that went wrong on a GPU.
struct GpuFault {
  // Codes are stored. The driver's Xids end at 999.
  static constexpr int kEccError = 1001;
  static constexpr int kRemapPending = 1002;
  static constexpr int kRemapFailed = 1003;
  static constexpr int kResetAsked = 1004;
  static constexpr int kRebootAsked = 1005;

  int code = 0;

  /// Nothing for an Xid that is harmless, or only follows another.
  static std::optional<GpuFault> of_xid(std::uint64_t xid);

  std::optional<int> xid() const { return code < kEccError ? std::optional(code) : std::nullopt; }
  /// "xid", "ecc_error" and so on.
  std::string_view kind() const;
  /// "Xid 79 (it fell off the bus)", to follow "GPU 0 had".
  std::string in_words() const;
  Blame blame() const;
  bool needs_reset() const;
  /// A sentence.
  std::string what_to_do() const;
  /// Of several, the greatest is the one to act on.
  int gravity() const;

  bool operator==(const GpuFault&) const = default;
  void serialize(auto& archive) { archive(code); }
};

/// An agent's gauges for a fault: its code and, unless it is an old one that lasts, the seconds
/// from it to the sample.
inline constexpr const char* kFaultGauge = "gpu_fault";
inline constexpr const char* kFaultAgeGauge = "gpu_fault_age";

}  // namespace jobwarden
