// What the kernel, nvidia-smi and the job say.

#include <unistd.h>

#include <cstdlib>

#include "base/core/on_exit.hpp"
#include "base/os/environment.hpp"
#include "cluster/agent/job_cgroups.hpp"
#include "cluster/agent/kernel_xids.hpp"
#include "guard/supervisor/progress_tally.hpp"
#include "node/gpu/amdgpu.hpp"
#include "node/gpu/gpu_selection.hpp"
#include "node/gpu/nvidia_smi.hpp"
#include "node/process/process_info.hpp"
#include "node/sources/memory_limit.hpp"
#include "node/sources/node_sources.hpp"
#include "node/sources/pmu.hpp"
#include "targets.hpp"

namespace jobwarden::fuzz {
namespace {

/// Paths with their seeds.
using SystemFiles = std::vector<std::pair<std::string, std::string>>;

const SystemFiles kProcFiles{
    {"proc/stat", "cpu  1 2 3 4 5 6 7 8 0 0\ncpu0 1\n"},
    {"proc/meminfo", "MemFree: 5 kB\nDirty:  1 kB\n"},
    {"proc/cpuinfo", "vendor_id\t: AuthenticAMD\ncpu family\t: 25\nmodel\t: 1\n"},
    {"proc/self/status", "Cpus_allowed_list:\t0-3,8\n"},
    {"proc/self/cgroup", "0::/a\n4:memory:/b\n"},
    {"proc/fs/lustre/llite/a/stats", "read_bytes 12 samples [bytes] 1 9 50\n"},
    {"proc/1/stat", "1 (a) b) S 0 1 1 0 -1 64 1 2 3 4 5 6 7 8 20 0 1 0 9 100 25 0\n"}};

const SystemFiles kSysFiles{
    {"sys/block/a/stat", "1 2 3 4 5 6 7 8\n"},
    {"sys/block/a/device", ""},
    {"sys/class/infiniband/a/ports/1/counters/port_rcv_data", "4294967295\n"},
    {"sys/class/powercap/intel-rapl:0/name", "package-0\n"},
    {"sys/class/powercap/intel-rapl:0/energy_uj", "5\n"},
    {"sys/class/powercap/intel-rapl:0/max_energy_range_uj", "262143328850\n"},
    {"sys/class/drm/card0/device/hwmon/a/temp1_input", "61000\n"},
    {"sys/class/drm/card0/device/hwmon/a/temp1_crit", "100000\n"},
    {"sys/bus/event_source/devices/own/cpumask", "0,4\n"},
    {"sys/bus/event_source/devices/own/format/event", "config:0-7,32-35\n"},
    {"sys/bus/event_source/devices/own/events/named", "event=0x1c0,config1=2\n"},
    {"sys/fs/cgroup/slurm/uid_0/job_7/cpu.stat", "usage_usec 9\n"},
    {"sys/fs/cgroup/slurm/uid_0/job_7/memory.stat", "anon 5\nshmem 1\n"},
    {"sys/fs/cgroup/slurm/uid_0/job_7/memory.max", "max\n"}};

std::string seed_of(const SystemFiles& files) {
  std::string seed;
  for (const auto& [path, content] : files) seed += content + "\f";
  return seed;
}

Path sysroot_of(const SystemFiles& files, std::string_view input) {
  const auto parts = parts_of(input, files.size());
  const Path root = "root-of-" + Path(files.front().first).begin()->string();
  for (std::size_t at = 0; at < files.size(); ++at) scratch_file(root / files[at].first, parts[at]);
  return scratch() / root;
}

Round sample_sysroot(const Path& root) {
  Round round;
  NodeSources(root, {}, {.process = ::getpid()}).sample(round);
  return round;
}

void read_proc(std::string_view input) {
  const Path root = sysroot_of(kProcFiles, input);
  const Round round = sample_sysroot(root);
  own_memory_limit(root);
  if (!parse_process_stat(read_value(root / "proc/1/stat")) || round.gauges.empty())
    throw Failure("no readings");
}

void read_sys(std::string_view input) {
  const Path root = sysroot_of(kSysFiles, input);
  sample_sysroot(root);
  for (const Gpu& gpu : amdgpu::list(root)) amdgpu::read(gpu);
  sample_job_cgroups(Sysroot(root), "n1");
  or_throw(resolve_event(root, {.pmu = "own", .name = "named"}));
}

void read_gpu_list(std::string_view input) {
  const auto parts = parts_of(input, 3);
  std::vector<Gpu> gpus = nvidia_smi::parse_list(parts[0]);
  if (gpus.empty()) throw Failure("no GPU");
  nvidia_smi::parse_limits(parts[1], gpus.front());
  or_throw(select_gpus(gpus, {.cuda_index = 0, .visible_devices = std::string(parts[2])}));
}

void read_gpu_answer(std::string_view input) {
  static const Path folder = [] {
    const Path script = scratch_file("bin/nvidia-smi", "#!/bin/sh\nexec /bin/cat \"$0.answer\"\n");
    std::filesystem::permissions(script, std::filesystem::perms::owner_all);
    return script.parent_path();
  }();
  scratch_file("bin/nvidia-smi.answer", input);
  const OnExit restore(
      [path = variable("PATH").value_or("")] { ::setenv("PATH", path.c_str(), 1); });
  ::setenv("PATH", folder.c_str(), 1);
  const double celsius = or_throw(nvidia_smi::read({.uuid = "GPU-1"}).core_c);
  require(celsius > -300 && celsius < 300, "a temperature is plausible");
}

void read_kernel_line(std::string_view input) {
  if (!parse_kernel_line(input)) throw Failure("no Xid");
}

void read_progress(std::string_view input) {
  ProgressTally tally;
  tally.read(input, Time());
  const Count steps = tally.total().steps;
  require(steps.done.value_or(0) >= 0, "no steps are undone");
  if (!steps.highest) throw Failure("no step");
}

}  // namespace

std::vector<Target> sensor_targets() {
  return {{"proc", read_proc, {seed_of(kProcFiles)}},
          {"kernel_log", read_kernel_line, {"4,1,100,-;NVRM: Xid (PCI:0000:3b:00): 79, pid=1"}},
          {"progress", read_progress, {"step=1 loss=0.5 tokens=10\nstep=2\nstep=9\nstep=0\n"}},
          {"sysfs", read_sys, {seed_of(kSysFiles)}},
          {"nvidia_smi_list",
           read_gpu_list,
           {"GPU 0: A100 (UUID: GPU-12345)\n  MIG 1g Device 0: (UUID: MIG-678)\n\f"
            "GPU Slowdown Temp : 89 C\nMemory Max Operating Temp : N/A\n\fMIG-GPU-123/1/0,0"}},
          {"nvidia_smi_answer",
           read_gpu_answer,
           {"WARNING: a\n61, GPU-1, N/A, 5, 70.5, 1024, Not Active, Active\n", "61\n"}}};
}

}  // namespace jobwarden::fuzz
