#include "app/doctor/gpu_checks.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

#include "base/core/on_exit.hpp"
#include "base/core/text.hpp"
#include "cluster/agent/kernel_xids.hpp"
#include "guard/policy/heat.hpp"
#include "node/gpu/gpu_sensors.hpp"

namespace jobwarden {
namespace {

std::string gpu_fix(const std::string& reason) {
  const auto says = [&](const char* words) { return reason.find(words) != std::string::npos; };
  if (says("version") || says("mismatch"))
    return "reboot, so that the kernel loads the installed driver";
  if (says("reset")) return "sudo nvidia-smi --gpu-reset";
  if (says("blocks") || says("permission")) return "ask the scheduler or the container for a GPU";
  return "see `dmesg | grep -iE 'xid|amdgpu'`; a lost GPU needs a reboot";
}

Check examine_gpu(const Gpu& gpu, const GpuReading& reading) {
  const std::string name = fmt::format("GPU {}", gpu.index);
  if (!reading.core_c && !reading.asleep)
    return {"sensor", name, false, reading.core_c.error().message,
            gpu_fix(reading.core_c.error().message)};
  const Limits limits = limits_for({}, with_present_limits(gpu, reading));
  std::string detail = fmt::format(
      "{} {}; by default it pauses at {:g} °C", gpu.name,
      reading.core_c ? fmt::format("at {:g} °C", *reading.core_c) : "is asleep", limits.pause_c);
  if (reading.slowdown_c) detail += ", which follows its margin";
  if (limits.junction_pause_c)
    detail += fmt::format(", or with its junction at {:g} °C", *limits.junction_pause_c);
  return {"sensor", name, true, detail};
}

Check examine_health(const Gpu& gpu, const GpuHealth& health) {
  Check check{"health", fmt::format("GPU {}", gpu.index), true};
  std::vector<GpuFault> faults;
  std::vector<std::string> found;
  if (const auto errors = health.ecc_errors.value_or(0); errors > 0) {
    faults.push_back({GpuFault::kEccError});
    found.push_back(counted(errors, "uncorrected ECC error") + " since its driver was loaded");
  }
  for (const auto& [code, holds] : health.conditions) {
    if (holds) found.push_back(faults.emplace_back(GpuFault{code}).in_words());
  }
  if (!faults.empty())
    return {"health", check.name, false, join(found, "; "),
            std::ranges::max(faults, {}, &GpuFault::gravity).what_to_do()};
  if (health.ecc_errors) found.emplace_back("no uncorrected ECC error");
  if (health.conditions.contains(GpuFault::kRemapPending))
    found.emplace_back("no memory row to remap");
  if (health.conditions.contains(GpuFault::kResetAsked))
    found.emplace_back("its driver wants no reset");
  check.skipped = found.empty();
  check.detail = found.empty() ? "it does not report its faults" : join(found, ", ");
  return check;
}

bool has_nvidia_card(const Path& sysroot) {
  return std::ranges::any_of(entries_of(sysroot / "sys/bus/pci/devices"), [](const Path& device) {
    return read_file(device / "vendor").value_or("").starts_with("0x10de") &&
           read_file(device / "class").value_or("").starts_with("0x03");
  });
}

/// Not a verdict: the card may have been reset since.
std::optional<Check> examine_kernel_log(const Path& sysroot) {
  std::vector<std::string> found;
  for (const KernelXid& xid : past_xids(sysroot)) {
    const std::string text = fmt::format("{} had {}", xid.address, xid.fault.in_words());
    if (std::ranges::count(found, text) == 0) found.push_back(text);
  }
  if (found.empty()) return std::nullopt;
  return Check{"history", "the kernel's log", true, name_some(found)};
}

}  // namespace

Checks examine_gpus(const Path& sysroot, Round& round) {
  // NVIDIA's stub library prints a banner.
  const Descriptor output(::dup(STDOUT_FILENO));
  ::dup2(Descriptor(::open("/dev/null", O_WRONLY | O_CLOEXEC)).get(), STDOUT_FILENO);
  const OnExit restore([&] {
    std::fflush(stdout);
    ::dup2(output.get(), STDOUT_FILENO);
  });
  GpuSensors sensors({.sysroot = sysroot});
  const auto gpus = sensors.list();
  if (!gpus || gpus->empty()) {
    const std::string reason = gpus ? "no GPU found" : gpus.error().message;
    add_no_gpu(round, reason);
    if (gpus && !has_nvidia_card(sysroot))
      return {{"sensor", "GPU", false, reason,
               "if there is one, install its driver; `nvidia-smi -L` must list it"}};
    return {{"sensor", "GPU", false, reason,
             gpus ? "load NVIDIA's driver; `nvidia-smi -L` must list the card" : gpu_fix(reason)},
            {"health", "GPU", false, "it cannot be read"}};
  }
  Checks checks;
  const auto readings = sensors.sample_once(*gpus, round);
  for (std::size_t at = 0; at < gpus->size(); ++at)
    checks.push_back(examine_gpu(gpus->at(at), readings[at]));
  for (std::size_t at = 0; at < gpus->size(); ++at) {
    const Gpu& gpu = gpus->at(at);
    checks.push_back(checks[at].ok ? examine_health(gpu, sensors.health(gpu))
                                   : Check{"health", checks[at].name, false, "it cannot be read"});
  }
  if (const auto past = examine_kernel_log(sysroot)) checks.push_back(*past);
  return checks;
}

}  // namespace jobwarden
