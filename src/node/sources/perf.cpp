#include "node/sources/perf.hpp"

#include <sys/resource.h>

#include <algorithm>

#include "base/core/text.hpp"

namespace jobwarden {
namespace {

constexpr int kAnyCpu = -1;
// AMD's memory controllers stick at 2^48 on older kernels, after five days at full speed.
constexpr Duration kLongestOpenOutsideCores = std::chrono::hours(24);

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
  if (!has_core_pmu(sysroot)) return no_cpu_counters();
  if (spec.pmu.starts_with("amd_umc"))
    return {reason, "sudo modprobe amd-uncore, on Linux 6.7 or later"};
  if (spec.pmu.starts_with("amd_")) return {reason, "sudo modprobe amd-uncore"};
  return {reason,
          spec.pmu.starts_with("uncore_") ? "sudo modprobe intel-uncore" : "correct the event"};
}

}  // namespace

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
  std::map<std::pair<std::string, std::string>, Plan> planned;
  for (const CounterEvents& counter : counters) {
    for (int position = 0; const EventSpec& spec : counter.events) {
      const auto events = resolve_event(sysroot_, spec);
      if (!events) {
        absent_.emplace(counter.counter,
                        explain_unresolved(spec, events.error().message, sysroot_));
        continue;
      }
      const std::string group =
          counter.group.empty() ? fmt::format("{} {}", counter.counter, position++) : counter.group;
      for (const PmuEvent& event : *events) {
        const std::string unit = event.pmu == "hardware" ? "cpu" : event.pmu;
        planned[{group, event.cores ? "cpu" : unit}][unit].push_back(
            {counter.counter, spec.weight, event});
      }
    }
  }
  for (const auto& [key, plan] : planned) open_everywhere(plan);
  // Half of a sum is a wrong number, and would keep a hardware counter busy for nothing.
  std::erase_if(meters_, [&](const Meter& meter) {
    return std::ranges::all_of(meter.groups, [&](const OpenGroup& group) {
      return std::ranges::all_of(
          group.shares, [&](const Share& share) { return absent_.contains(share.counter); });
    });
  });
  assign_totals();
}

void PerfCounters::assign_totals() {
  std::map<std::pair<std::string, std::string>, std::vector<Share*>> shares_of;
  for (Meter& meter : meters_) {
    for (OpenGroup& group : meter.groups) {
      for (Share& share : group.shares) {
        if (!absent_.contains(share.counter))
          shares_of[{share.counter, share.id}].push_back(&share);
      }
    }
  }
  for (const auto& [key, shares] : shares_of) {
    for (Share* share : shares) share->total = totals_.size();
    totals_.push_back({key.first, key.second});
  }
}

void PerfCounters::open_everywhere(const Plan& plan) {
  const std::set<int>& unit_cpus = plan.begin()->second.front().event.only_on;
  const bool outside_cores = !unit_cpus.empty();
  const auto is_refused = [](const Meters& meters) {
    return !meters && is_refusal(meters.error());
  };
  if (target_.beside_another) {
    const bool has_cpus = !outside_cores && !topology_.job_cpus.empty();
    if (!has_cpus || !is_refused(open_on_cpus(plan, {*topology_.job_cpus.begin()}))) return;
  }
  Meters opened = target_.whole_cpus || outside_cores
                      ? open_on_cpus(plan, outside_cores ? unit_cpus : topology_.job_cpus)
                      : tl::unexpected(EACCES);
  if (is_refused(opened) && !outside_cores && target_.process) {
    opened = open_on_process(plan, false);
    const bool user_only = is_refused(opened);
    if (user_only) opened = open_on_process(plan, true);
    if (opened) note_counting_the_job(plan, user_only);
  }
  if (opened) {
    std::ranges::move(*opened, std::back_inserter(meters_));
    return;
  }
  const Absence absence = explain(opened.error(), outside_cores);
  for (const auto& [unit, members] : plan) {
    for (const Member& member : members) absent_.emplace(member.counter, absence);
  }
}

PerfCounters::Meters PerfCounters::open_on_cpus(const Plan& plan, const std::set<int>& cpus) const {
  std::vector<Meter> meters;
  bool any_online = false;
  for (const auto& [unit, members] : plan) {
    const PmuEvent& event = members.front().event;
    for (const int cpu : cpus) {
      if (event.cores && !event.cores->contains(cpu)) continue;
      Meter& meter = meters.emplace_back(Meter{.outside_cores = !event.only_on.empty()});
      const int error =
          meter.groups.emplace_back(group_of(members, {.cpu = cpu})).events.open(open_);
      // A CPU that is offline is tried again at each sample.
      if (error != 0 && error != ENODEV) return tl::unexpected(error);
      any_online = any_online || error == 0;
    }
  }
  if (!any_online) return tl::unexpected(ENODEV);
  return meters;
}

PerfCounters::Meters PerfCounters::open_on_process(const Plan& plan, bool user_only) const {
  std::vector<Meter> meters(1);
  Meter& meter = meters.front();
  for (const auto& [unit, members] : plan) {
    meter.is_scaled = meter.is_scaled && members.front().event.on_every_kind;
    meter.groups.push_back(group_of(members, {target_.process.value_or(0), kAnyCpu, user_only}));
    if (const int error = meter.groups.back().events.open(open_)) return tl::unexpected(error);
  }
  return meters;
}

PerfCounters::OpenGroup PerfCounters::group_of(const std::vector<Member>& members,
                                               PerfGroup::Place place) const {
  OpenGroup group{PerfGroup(place), {}};
  for (const Member& member : members) {
    group.events.add(member.event);
    group.shares.push_back({member.counter, id_of(member, place.cpu), member.weight});
  }
  return group;
}

void PerfCounters::note_counting_the_job(const Plan& plan, bool user_only) {
  note_ = fmt::format(
      "counting on whole CPUs is not allowed, so figures of scope job are the job's processes "
      "together{}",
      user_only ? ", without their time in the kernel" : "");
  for (const Member& member : plan.begin()->second) {
    if (user_only && member.event.only_in_kernel)
      absent_.emplace(member.counter, kernel_is_hidden());
  }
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
  if (error == ENOENT && has_core_pmu(sysroot_))
    return {"the processor, or one of its kinds of core, lacks an event for it",
            "give its events in the config file; see docs/hardware.md"};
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

/// Null, or why it has no counts now. After a missed turn the next reading covers both spans.
const char* PerfCounters::advance(Meter& meter) {
  constexpr const char* kNoTurn = "the kernel had no hardware counter free for it";
  PerfGroup::Times times;
  for (OpenGroup& group : meter.groups) {
    const auto own = group.events.read();
    if (!own && !group.events.is_on_a_cpu()) return kNoTurn;
    // What the CPU did since its return is unknown. Going down has the aggregation drop that span.
    if (!own) return group.events.restart(open_) == 0 ? nullptr : "its CPU is offline";
    times = {std::max(times.enabled, own->enabled), times.running + own->running};
  }
  long double scale = 1;
  if (meter.is_scaled && times.running < times.enabled) {
    if (times.running == 0) return kNoTurn;
    scale = static_cast<long double>(times.enabled) / static_cast<long double>(times.running);
  }
  for (OpenGroup& group : meter.groups) {
    if (!group.events.take(scale)) return kNoTurn;
    if (meter.outside_cores && group.events.open_for() >= kLongestOpenOutsideCores)
      group.events.open(open_);
  }
  return nullptr;
}

void PerfCounters::add_to_totals(const OpenGroup& group, const char* why_missing) {
  for (std::size_t at = 0; at < group.shares.size(); ++at) {
    const Share& share = group.shares[at];
    if (!share.total) continue;
    Total& total = totals_[*share.total];
    total.value += group.events.count(at) * share.weight;
    if (why_missing != nullptr) total.why_missing = why_missing;
  }
}

void PerfCounters::sample(Round& round) {
  for (Total& total : totals_) {
    total.value = 0;
    total.why_missing = nullptr;
  }
  for (Meter& meter : meters_) {
    const char* why_missing = advance(meter);
    for (const OpenGroup& group : meter.groups) add_to_totals(group, why_missing);
  }
  for (const auto& [counter, id, value, why_missing] : totals_) {
    if (why_missing == nullptr) {
      round.add_counter(counter, id, value);
    } else {
      round.add_absence(counter, {why_missing, ""});
    }
  }
  for (const auto& [counter, absence] : absent_) round.add_absence(counter, absence);
  if (note_) round.notes.push_back(*note_);
}

}  // namespace jobwarden
