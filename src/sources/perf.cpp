#include "sources/perf.hpp"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"

namespace jobwarden {
namespace {

constexpr int kAnyCpu = -1;

bool is_refusal(int error) { return error == EACCES || error == EPERM; }

/// A node of 256 threads needs about 1,400. The job is not our child, so its limit stays.
void allow_all_descriptors() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

Absence no_cpu_counters() {
  return {"the machine offers no CPU counters", "in a virtual machine, turn on its virtual PMU"};
}

Absence kernel_is_hidden() {
  return {"it happens in the kernel, where this user may not count",
          "sudo sysctl kernel.perf_event_paranoid=0"};
}

Absence explain_unresolved(const EventSpec& spec, const std::string& reason, const Path& sysroot) {
  if (!reason.starts_with("the kernel offers no"))
    return {reason, "correct the event, or use a later kernel"};
  std::error_code ignored;
  if (!std::filesystem::exists(sysroot / "sys/bus/event_source/devices/cpu", ignored))
    return no_cpu_counters();
  if (spec.pmu.starts_with("amd_umc"))
    return {reason, "sudo modprobe amd-uncore, on Linux 6.7 or later"};
  if (spec.pmu.starts_with("amd_")) return {reason, "sudo modprobe amd-uncore"};
  return {reason,
          spec.pmu.starts_with("uncore_") ? "sudo modprobe intel-uncore" : "correct the event"};
}

}  // namespace

int perf_event_open(perf_event_attr& attributes, pid_t pid, int cpu, int leader) {
  const auto result =
      ::syscall(SYS_perf_event_open, &attributes, pid, cpu, leader, PERF_FLAG_FD_CLOEXEC);
  return result < 0 ? -errno : static_cast<int>(result);
}

PerfCounters::PerfCounters(Path sysroot, Topology topology,
                           const std::vector<CounterEvents>& counters, PerfTarget target,
                           PerfOpen open)
    : sysroot_(std::move(sysroot)),
      topology_(std::move(topology)),
      target_(target),
      open_(std::move(open)) {
  allow_all_descriptors();
  if (target.every_cpu) {
    for (const auto& [cpu, socket] : topology_.socket_of) topology_.job_cpus.insert(cpu);
  }
  // A group cannot span units, except that generic events run on the CPU's.
  std::map<std::pair<std::string, std::string>, std::vector<Member>> planned;
  for (const CounterEvents& counter : counters) {
    for (int position = 0; const EventSpec& spec : counter.events) {
      const auto events = resolve_event(sysroot_, spec);
      if (!events) {
        absent_.emplace(counter.counter, explain_unresolved(spec, events.error(), sysroot_));
        continue;
      }
      const std::string group =
          counter.group.empty() ? fmt::format("{} {}", counter.counter, position++) : counter.group;
      for (const PmuEvent& event : *events) {
        planned[{group, event.pmu == "hardware" ? "cpu" : event.pmu}].push_back(
            {counter.counter, spec.weight, event});
      }
    }
  }
  for (const auto& [key, members] : planned) open_everywhere(members);
  // Half of a sum is a wrong number, and would keep a hardware counter busy for nothing.
  std::erase_if(groups_, [&](const Group& group) {
    return std::ranges::all_of(
        group.members, [&](const auto& member) { return absent_.contains(member.counter); });
  });
  assign_totals();
}

void PerfCounters::assign_totals() {
  std::map<std::pair<std::string, std::string>, std::vector<OpenMember*>> members_of;
  for (Group& group : groups_) {
    for (OpenMember& member : group.members) {
      if (!absent_.contains(member.counter))
        members_of[{member.counter, member.id}].push_back(&member);
    }
  }
  for (const auto& [key, members] : members_of) {
    for (OpenMember* member : members) member->total = totals_.size();
    totals_.push_back({key.first, key.second});
  }
}

void PerfCounters::open_everywhere(const std::vector<Member>& members) {
  const std::set<int>& unit_cpus = members.front().event.only_on;
  const bool outside_cores = !unit_cpus.empty();
  std::vector<Group> opened;
  const auto open_on = [&](const std::set<int>& cpus, bool user_only) {
    opened.clear();
    for (const int cpu : cpus) {
      auto group = open_group(members, cpu, user_only);
      if (!group) return group.error();
      opened.push_back(*std::move(group));
    }
    return cpus.empty() ? ENODEV : 0;
  };
  if (target_.beside_another) {
    const bool has_cpus = !outside_cores && !topology_.job_cpus.empty();
    if (!has_cpus || !is_refusal(open_on({*topology_.job_cpus.begin()}, false))) return;
  }
  int error = target_.whole_cpus || outside_cores
                  ? open_on(outside_cores ? unit_cpus : topology_.job_cpus, false)
                  : EACCES;
  if (is_refusal(error) && !outside_cores && target_.process) {
    error = open_on({kAnyCpu}, false);
    const bool user_only = is_refusal(error);
    if (user_only) error = open_on({kAnyCpu}, true);
    if (error == 0) note_counting_the_job(members, user_only);
  }
  if (error == 0) {
    std::ranges::move(opened, std::back_inserter(groups_));
    return;
  }
  for (const Member& member : members)
    absent_.emplace(member.counter, explain(error, outside_cores));
}

void PerfCounters::note_counting_the_job(const std::vector<Member>& members, bool user_only) {
  note_ = fmt::format(
      "counting on whole CPUs is not allowed, so figures of scope job are the job's processes "
      "together{}",
      user_only ? ", without their time in the kernel" : "");
  for (const Member& member : members) {
    if (user_only && member.event.only_in_kernel)
      absent_.emplace(member.counter, kernel_is_hidden());
  }
}

tl::expected<PerfCounters::Group, int> PerfCounters::open_group(const std::vector<Member>& members,
                                                                int cpu, bool user_only) {
  const pid_t process = cpu == kAnyCpu ? target_.process.value_or(0) : -1;
  Group group;
  for (const Member& member : members) {
    perf_event_attr attributes{};
    attributes.size = sizeof attributes;
    attributes.type = member.event.type;
    attributes.config = member.event.config[0];
    attributes.config1 = member.event.config[1];
    attributes.config2 = member.event.config[2];
    attributes.read_format =
        PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    attributes.exclude_kernel = attributes.exclude_hv = user_only;
    // The keeper never executes anything again, so only its descendants are counted.
    attributes.inherit = process > 0;
    attributes.disabled = attributes.enable_on_exec = process > 0 && group.members.empty();
    const int descriptor =
        open_(attributes, process, cpu,
              group.members.empty() ? -1 : group.members.front().descriptor.get());
    if (descriptor < 0) return tl::unexpected(-descriptor);
    group.members.push_back(
        {Descriptor(descriptor), member.counter, id_of(member, cpu), member.weight});
  }
  return group;
}

std::string PerfCounters::id_of(const Member& member, int cpu) const {
  if (cpu == kAnyCpu) return std::string(kJobId);
  const auto found = topology_.socket_of.find(cpu);
  const int socket = found == topology_.socket_of.end() ? 0 : found->second;
  if (!member.event.only_on.empty()) return fmt::format("{}/{}@{}", socket, member.event.pmu, cpu);
  // With its socket, so that any metric can add the CPUs up to that.
  return fmt::format("{}/{}", socket, cpu);
}

Absence PerfCounters::explain(int error, bool outside_cores) const {
  if (error == ENOENT || error == EOPNOTSUPP || error == ENOSYS) return no_cpu_counters();
  if (error == ENODEV)
    return {"sysfs lists no CPU to count on", "mount sysfs, or correct --sysroot"};
  if (error == EMFILE) return {"too many open files for the CPU counters", "ulimit -H -n 8192"};
  if (!is_refusal(error))
    return {"perf_event_open: " + error_text(error), "check the event with `perf stat`"};
  const int level =
      parse_number<int>(read_value(sysroot_ / "proc/sys/kernel/perf_event_paranoid")).value_or(2);
  if (level <= (outside_cores || !target_.process ? 0 : 2)) {
    return {"perf_event_open is blocked",
            "allow it in the container's seccomp profile, or add --cap-add PERFMON"};
  }
  return {fmt::format("not allowed while perf_event_paranoid is {}", level),
          "sudo sysctl kernel.perf_event_paranoid=0"};
}

/// False if the group did not run since its last good reading. The next one then covers both spans.
bool PerfCounters::read_group(Group& group) {
  auto& words = words_;
  words.resize(3 + group.members.size());
  const auto size = static_cast<ssize_t>(words.size() * sizeof words.front());
  if (::read(group.members.front().descriptor.get(), words.data(), size) != size) return false;
  const std::uint64_t enabled = words[1] - group.enabled;
  const std::uint64_t running = words[2] - group.running;
  if (running == 0 && enabled != 0) return false;
  const long double scale =
      running == 0 ? 1 : static_cast<long double>(enabled) / static_cast<long double>(running);
  const auto rise_of = [&](std::size_t at) {
    return static_cast<long double>(words[3 + at] - group.members[at].raw) * scale;
  };
  // A count that went down shows as about 1.8e19.
  for (std::size_t at = 0; at < group.members.size(); ++at) {
    if (rise_of(at) >= 0x1p62L) return false;
  }
  for (std::size_t at = 0; at < group.members.size(); ++at) {
    group.members[at].scaled += static_cast<std::uint64_t>(std::llround(rise_of(at)));
    group.members[at].raw = words[3 + at];
  }
  group.enabled = words[1];
  group.running = words[2];
  return true;
}

void PerfCounters::sample(Round& round) {
  for (Total& total : totals_) total.value = 0;
  for (Group& group : groups_) {
    const bool read = read_group(group);
    for (const OpenMember& member : group.members) {
      if (!member.total) continue;
      auto& sum = totals_[*member.total].value;
      sum = read && sum ? std::optional(*sum + member.scaled * member.weight) : std::nullopt;
    }
  }
  for (const auto& [counter, id, value] : totals_) {
    if (value) {
      round.add_counter(counter, id, *value);
    } else {
      round.add_absence(counter, {"the kernel had no hardware counter free for it", ""});
    }
  }
  for (const auto& [counter, absence] : absent_) round.add_absence(counter, absence);
  if (note_) round.notes.push_back(*note_);
}

}  // namespace jobwarden
