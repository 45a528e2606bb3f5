#include "model/job/gpu_fault.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace jobwarden {
namespace {

/// In rising order.
enum class Remedy : std::uint8_t { debug, ask, rerun, reset, reboot, replace };

struct KnownFault {
  int code;
  Remedy remedy;
  std::string_view words;
  std::string_view kind = "xid";
};

// The remedies for Xids are those of NVIDIA's catalogue.
constexpr auto kKnownFaults = std::to_array<KnownFault>({
    {13, Remedy::debug, "a kernel raised an exception"},
    {31, Remedy::debug, "a kernel used an invalid address"},
    {68, Remedy::debug, "the video decoder raised an exception"},
    {32, Remedy::rerun, "its command stream was corrupt"},
    {94, Remedy::rerun, "a contained memory error"},
    {46, Remedy::reset, "it stopped processing"},
    {48, Remedy::reset, "a double-bit memory error"},
    {62, Remedy::reset, "its microcontroller halted"},
    {64, Remedy::reset, "it could not retire bad memory"},
    {74, Remedy::reset, "an NVLink error"},
    {95, Remedy::reset, "an uncontained memory error"},
    {109, Remedy::reset, "a context switch timed out"},
    {119, Remedy::reset, "its firmware did not answer"},
    {120, Remedy::reset, "its firmware failed"},
    {140, Remedy::reset, "an unrecovered memory error"},
    {143, Remedy::reset, "it failed to start"},
    {79, Remedy::reboot, "it fell off the bus"},
    {GpuFault::kEccError, Remedy::reset, "an uncorrected ECC error", "ecc_error"},
    {GpuFault::kRemapPending, Remedy::reset, "memory rows waiting to be remapped", "remap_pending"},
    {GpuFault::kRemapFailed, Remedy::replace, "memory rows that could not be remapped",
     "remap_failed"},
    {GpuFault::kResetAsked, Remedy::reset, "a fault for which its driver wants a reset",
     "reset_required"},
    {GpuFault::kRebootAsked, Remedy::reboot, "a fault for which its driver wants a reboot",
     "reboot_required"},
});

KnownFault look_up_fault(int code) {
  const auto* found = std::ranges::find(kKnownFaults, code, &KnownFault::code);
  return found == kKnownFaults.end() ? KnownFault{code, Remedy::ask, ""} : *found;
}

}  // namespace

std::optional<GpuFault> GpuFault::of_xid(std::uint64_t xid) {
  constexpr auto kNoFaults = std::to_array<std::uint64_t>({0, 43, 45, 63, 92, 154});
  if (xid >= kEccError || std::ranges::count(kNoFaults, xid) > 0) return std::nullopt;
  return GpuFault{static_cast<int>(xid)};
}

std::string_view GpuFault::kind() const { return look_up_fault(code).kind; }

std::string GpuFault::in_words() const {
  const std::string_view words = look_up_fault(code).words;
  if (!xid() && !words.empty()) return std::string(words);
  return words.empty() ? fmt::format("Xid {}", code) : fmt::format("Xid {} ({})", code, words);
}

Blame GpuFault::blame() const {
  const Remedy remedy = look_up_fault(code).remedy;
  if (remedy == Remedy::ask) return Blame::unknown;
  return remedy == Remedy::debug ? Blame::program : Blame::card;
}

bool GpuFault::needs_reset() const { return look_up_fault(code).remedy >= Remedy::reset; }

std::string GpuFault::what_to_do() const {
  constexpr auto kAdvice = name_values<Remedy>(
      "Find the faulty kernel with compute-sanitizer or CUDA_LAUNCH_BLOCKING=1; the card needs "
      "nothing.",
      "Look the number up in NVIDIA's Xid catalogue, and tell the machine's administrator.",
      "Run the job again from its checkpoint, and tell the machine's administrator if it recurs.",
      "Have the GPU reset (nvidia-smi --gpu-reset), and use another until then.",
      "Have the machine rebooted, and use another until then.",
      "Have the card replaced, and use another until then.");
  return std::string(kAdvice(look_up_fault(code).remedy));
}

int GpuFault::gravity() const { return static_cast<int>(look_up_fault(code).remedy); }

}  // namespace jobwarden
