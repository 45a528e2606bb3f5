#include "node/sources/perf.hpp"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/mman.h>

#include "app/doctor/self_test.hpp"
#include "node/sources/event_tables.hpp"
#include "support/sysroot.hpp"

namespace jobwarden {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;
using testing::UnorderedElementsAre;
using Words = std::vector<std::uint64_t>;

/// Stands in for the one system call.
class Perf : public SysrootTest {
 protected:
  struct Call {
    perf_event_attr attributes;
    pid_t pid;
    int cpu;
    std::uint64_t leader_config;
  };

  /// CPUs are numbered as on an EPYC: each socket's cores, then their second threads.
  void make_node(const char* vendor, int family, int model, int cpus) const {
    write("proc/cpuinfo",
          fmt::format(
              "processor\t: 0\nvendor_id\t: {}\ncpu family\t: {}\nmodel\t\t: {}\nmodel name\t: x",
              vendor, family, model));
    write("sys/devices/system/cpu/online", fmt::format("0-{}", cpus - 1));
    for (int cpu = 0; cpu < cpus; ++cpu) {
      write(fmt::format("sys/devices/system/cpu/cpu{}/topology/physical_package_id", cpu),
            std::to_string(cpu / (cpus / 4) % 2));
    }
    add_pmu("cpu", 4, "", "config:0-7,32-35");
  }

  void add_pmu(const std::string& name, int type, const std::string& cpumask,
               const char* event_bits = "config:0-7") const {
    const Path unit = Path("sys/bus/event_source/devices") / name;
    write(unit / "type", std::to_string(type));
    write(unit / "format/event", event_bits);
    write(unit / "format/umask", "config:8-15");
    write(unit / "format/rdwrmask", "config:8-9");
    write(unit / "events/cas_count_read", "event=0x04,umask=0x0f");
    write(unit / "events/cas_count_write", "event=0x04,umask=0x30");
    if (!cpumask.empty()) write(unit / "cpumask", cpumask);
  }

  /// Two performance cores and two efficiency cores.
  void make_hybrid_node() const {
    make_node("GenuineIntel", 6, 0xb7, 4);
    const Path units = "sys/bus/event_source/devices";
    std::filesystem::remove_all(root / units / "cpu");
    add_pmu("cpu_core", 4, "");
    add_pmu("cpu_atom", 10, "");
    write(units / "cpu_core/cpus", "0-1");
    write(units / "cpu_atom/cpus", "2-3");
  }

  PerfCounters open_events(std::initializer_list<const char*> specs,
                           PerfTarget target = {.process = 77}) {
    CounterEvents counter{"count", {}};
    for (const char* spec : specs) counter.events.push_back(or_throw(EventSpec::parse(spec)));
    return {root, read_topology(root), {counter}, target, opener()};
  }

  int open(const perf_event_attr& attributes, pid_t pid, int cpu, int leader) {
    if (const int error = refuse(attributes, pid)) return -error;
    if (offline.contains(cpu)) return -ENODEV;
    const int descriptor = ::memfd_create("event", 0);
    config_of[descriptor] = attributes.config;
    calls.push_back({attributes, pid, cpu, leader < 0 ? attributes.config : config_of.at(leader)});
    const Words words = readings(attributes);
    EXPECT_EQ(::pwrite(descriptor, words.data(), words.size() * 8, 0), words.size() * 8);
    return descriptor;
  }

  PerfOpen opener() {
    return [this](perf_event_attr& attributes, pid_t pid, int cpu, int leader) {
      return open(attributes, pid, cpu, leader);
    };
  }

  PerfCounters open_table(PerfTarget target = {.process = 77}) {
    const Topology topology = read_topology(root);
    return {root, topology, event_table_for(topology).counters, target, opener()};
  }

  static Round sample(PerfCounters& counters) {
    Round round;
    counters.sample(round);
    return round;
  }

  /// "type:config<leader's config", for each event on the CPU.
  std::vector<std::string> opened_on(int cpu) const {
    std::vector<std::string> found;
    for (const Call& call : calls) {
      if (call.cpu == cpu)
        found.push_back(fmt::format("{}:{:x}<{:x}", call.attributes.type, call.attributes.config,
                                    call.leader_config));
    }
    return found;
  }

  std::function<int(const perf_event_attr&, pid_t)> refuse = [](const auto&, pid_t) { return 0; };
  /// Successive answers to read(): members, time enabled, time running, each member's count.
  std::function<Words(const perf_event_attr&)> readings = [](const auto&) {
    return Words{2, 1, 1, 5, 5};
  };
  std::set<int> offline;
  std::vector<Call> calls;
  std::map<int, std::uint64_t> config_of;
};

TEST_F(Perf, APeerCountsItsProcessesOnlyIfNobodyMayCountOnWholeCpus) {
  make_node("AuthenticAMD", 23, 0x31, 8);
  add_pmu("amd_l3", 11, "0");
  PerfCounters allowed = open_table({.process = 77, .beside_another = true});
  EXPECT_THAT(sample(allowed).counters, testing::IsEmpty());

  refuse = [](const auto&, pid_t pid) { return pid < 0 ? EACCES : 0; };
  PerfCounters refused = open_table({.process = 77, .beside_another = true});
  const Round round = sample(refused);
  EXPECT_EQ(round.counters.size(), 5);
  for (const auto& column : round.counters)
    EXPECT_THAT(column.values, ElementsAre(testing::Key("job"))) << column.name;
}

TEST_F(Perf, TwoSocketZen2With256Threads) {
  make_node("AuthenticAMD", 23, 0x31, 256);
  std::string one_for_each_ccx = "0";
  for (int cpu = 4; cpu < 128; cpu += 4) one_for_each_ccx += fmt::format(",{}", cpu);
  add_pmu("amd_l3", 11, one_for_each_ccx);
  add_pmu("amd_df", 12, "0,64", "config:0-7,32-35,59-60");
  PerfCounters counters = open_table();

  const std::vector<std::string> core{"4:76<76", "4:c0<76", "4:f03<f03", "4:40<40", "4:5b43<40"};
  EXPECT_THAT(opened_on(255), testing::UnorderedElementsAreArray(core));
  auto with_uncore = core;
  with_uncore.insert(with_uncore.end(), {"11:8001<8001", "11:106<8001"});
  EXPECT_THAT(opened_on(4), testing::UnorderedElementsAreArray(with_uncore));
  for (const char* channel :
       {"3807", "3847", "3887", "38c7", "100003807", "100003847", "100003887", "1000038c7"}) {
    with_uncore.push_back(fmt::format("12:{0}<{0}", channel));
  }
  EXPECT_THAT(opened_on(64), testing::UnorderedElementsAreArray(with_uncore));
  EXPECT_EQ(calls.size(), 256 * 5 + 32 * 2 + 2 * 8);
  for (const Call& call : calls) {
    const perf_event_attr& set = call.attributes;
    ASSERT_EQ(call.pid, -1);
    ASSERT_EQ(set.read_format,
              PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING);
    ASSERT_FALSE(set.disabled || set.inherit || set.exclude_kernel || set.exclude_hv ||
                 set.pinned || set.config1);
  }
  const Round round = sample(counters);
  EXPECT_THAT(counts_of(round, "dram_lines"),
              ElementsAre(Pair("0/amd_df@0", 40), Pair("1/amd_df@64", 40)));
  EXPECT_EQ(counts_of(round, "l3_misses").count("1/amd_l3@124"), 1);
  EXPECT_EQ(counts_of(round, "cycles").size(), 256);
}

TEST_F(Perf, Zen3) {
  make_node("AuthenticAMD", 25, 0x01, 4);
  add_pmu("amd_l3", 11, "1");
  add_pmu("amd_df", 12, "0", "config:0-7,32-35");
  open_table();
  EXPECT_THAT(opened_on(1), UnorderedElementsAre("4:76<76", "4:c0<76", "4:f03<f03", "4:40<40",
                                                 "4:ff43<40", "11:ff04<ff04", "11:104<ff04"));
  EXPECT_EQ(opened_on(0).size(), 5 + 8);
}

TEST(EventTables, TheEpyc7A53IsZen3) {
  EXPECT_EQ(event_table_for({"AuthenticAMD", 25, 0x30}).name, "AMD Zen3");
  EXPECT_EQ(event_table_for({"AuthenticAMD", 25, 0x11}).name, "AMD Zen4");
}

TEST_F(Perf, Zen4AndZen5) {
  for (const auto& [family, model, flops] :
       {std::tuple(25, 0x11, "4:1f03<1f03"), std::tuple(26, 0x02, "4:f03<f03")}) {
    calls.clear();
    make_node("AuthenticAMD", family, model, 4);
    add_pmu("amd_l3", 11, "0");
    add_pmu("amd_umc_0", 20, "0");
    add_pmu("amd_umc_1", 21, "1");
    open_table();
    EXPECT_THAT(opened_on(0),
                UnorderedElementsAre("4:76<76", "4:c0<76", flops, "4:40<40", "4:df44<40",
                                     "11:ff04<ff04", "11:104<ff04", "20:10a<10a", "20:20a<20a"));
    EXPECT_THAT(opened_on(1), testing::IsSupersetOf({"21:10a<10a", "21:20a<20a"}));
  }
}

TEST_F(Perf, XeonWeighsItsFlopsByWidth) {
  make_node("GenuineIntel", 6, 0x6a, 4);
  add_pmu("uncore_imc_0", 30, "0,1");
  add_pmu("uncore_imc_free_running_0", 31, "0,1");
  readings = [](const perf_event_attr& set) { return Words{2, 1, 1, set.config >> 8U, 0}; };
  PerfCounters counters = open_table();
  EXPECT_THAT(opened_on(1),
              UnorderedElementsAre("0:0<0", "0:1<0", "4:1c7<1c7", "4:2c7<2c7", "4:4c7<4c7",
                                   "4:8c7<8c7", "4:10c7<10c7", "4:20c7<20c7", "4:40c7<40c7",
                                   "4:80c7<80c7", "4:83d0<83d0", "4:151<83d0", "4:4f2e<4f2e",
                                   "4:412e<4f2e", "30:f04<f04", "30:3004<3004"));
  const Round round = sample(counters);
  EXPECT_EQ(counts_of(round, "flop_count").at("1/3"),
            1 + 2 + 2 * 4 + 4 * 8 + 4 * 16 + 8 * 32 + 8 * 64 + 16 * 128);
  EXPECT_EQ(counts_of(round, "l3_accesses").count("1/3"), 1);
}

TEST_F(Perf, AnyOtherProcessorGetsTheGenericEventsOnTheJobsCpus) {
  make_node("AuthenticAMD", 23, 0x01, 4);
  write("proc/self/status", "Cpus_allowed_list:\t2");
  open_table();
  EXPECT_THAT(opened_on(2), UnorderedElementsAre("0:0<0", "0:1<0", "3:0<0", "3:10000<0"));
  EXPECT_EQ(calls.size(), 4);
}

TEST_F(Perf, MultiplexedIncreasesAreScaledAndTimeNotRunIsMissing) {
  make_node("AuthenticAMD", 23, 0x31, 4);
  readings = [](const auto&) {
    return Words{1,   100,  100, 1000, 1,   200,  125, 1100, 1,   300,
                 125, 1100, 1,   400,  175, 1200, 1,   500,  275, 1199};
  };
  PerfCounters counters = open_table();
  EXPECT_EQ(counts_of(sample(counters), "flop_count").at("0/0"), 1000);
  EXPECT_EQ(counts_of(sample(counters), "flop_count").at("0/0"), 1400);
  EXPECT_THAT(counts_of(sample(counters), "flop_count"), ElementsAre());
  EXPECT_EQ(counts_of(sample(counters), "flop_count").at("0/0"), 1800);
  EXPECT_THAT(counts_of(sample(counters), "flop_count"), ElementsAre()) << "a rise of 1.844674e+19";
}

TEST_F(Perf, MemoryControllersAreReopenedDailyAndTheirTotalsGoOn) {
  make_node("AuthenticAMD", 25, 0x11, 4);
  add_pmu("amd_umc_0", 20, "0");
  // 38.4 GB/s, read twice a day, until the counter's 48 bits are full.
  constexpr std::uint64_t kHalfDayNs = 43'200'000'000'000;
  constexpr std::uint64_t kLines = 43'200 * std::uint64_t{600'000'000};
  readings = [](const auto&) {
    Words words;
    for (std::uint64_t half = 1; half <= 14; ++half) {
      words.insert(words.end(), {1, half * kHalfDayNs, half * kHalfDayNs,
                                 std::min(half * kLines, (std::uint64_t{1} << 48U) - 1)});
    }
    return words;
  };
  PerfCounters counters = open_events({"amd_umc_N/event=0x0a,rdwrmask=1/"});
  for (std::uint64_t half = 1; half <= 14; ++half)
    EXPECT_EQ(counts_of(sample(counters), "count").at("0/amd_umc_0@0"), half * kLines);
  EXPECT_EQ(calls.size(), 1 + 7);
}

TEST_F(Perf, AnOfflineCpuIsMissingAndCountsAnewWhenItReturns) {
  make_node("AuthenticAMD", 25, 0x11, 4);
  write("proc/self/status", "Cpus_allowed_list:\t3");
  readings = [](const auto&) { return Words{1, 10, 10, 70, 1, 15, 15, 90, 1, 15, 15, 90}; };
  PerfCounters counters = open_events({"cpu/event=0x03/"});
  const auto next = [&] { return counts_of(sample(counters), "count"); };
  EXPECT_THAT(next(), ElementsAre(Pair("1/3", 70)));
  offline = {3};
  EXPECT_THAT(next(), ElementsAre(Pair("1/3", 90)));
  EXPECT_THAT(next(), ElementsAre());
  EXPECT_EQ(reason_for(sample(counters), "count"), "its CPU is offline");
  offline = {};
  EXPECT_THAT(next(), ElementsAre(Pair("1/3", 0)));
  EXPECT_THAT(next(), ElementsAre(Pair("1/3", 70)));
}

TEST_F(Perf, ACpuThatIsOfflineAtTheOpeningCostsOnlyItself) {
  make_node("AuthenticAMD", 25, 0x11, 4);
  offline = {1};
  PerfCounters counters = open_events({"cpu/event=0x03/"});
  EXPECT_EQ(counts_of(sample(counters), "count").size(), 3);
}

TEST_F(Perf, ASleepingJobsClockStandsStillWithoutAFault) {
  make_node("AuthenticAMD", 25, 0x11, 4);
  readings = [](const auto&) { return Words{1, 10, 10, 70, 1, 10, 10, 70}; };
  PerfCounters counters = open_events({"cpu/event=0x03/"}, {.whole_cpus = false, .process = 77});
  sample(counters);
  EXPECT_THAT(counts_of(sample(counters), "count"), ElementsAre(Pair("job", 70)));
  EXPECT_EQ(calls.size(), 1);
}

TEST_F(Perf, EachKindOfCoreUsesItsOwnPmu) {
  make_hybrid_node();
  PerfCounters counters = open_table();
  EXPECT_THAT(opened_on(1), UnorderedElementsAre("0:400000000<400000000", "0:400000001<400000000",
                                                 "3:400000000<400000000", "3:400010000<400000000"));
  EXPECT_THAT(opened_on(2), UnorderedElementsAre("0:a00000000<a00000000", "0:a00000001<a00000000",
                                                 "3:a00000000<a00000000", "3:a00010000<a00000000"));
  EXPECT_EQ(counts_of(sample(counters), "cycles").size(), 4);

  calls.clear();
  open_events({"cpu/event=0xc0/", "cpu_atom/event=0x11/"});
  EXPECT_THAT(opened_on(0), ElementsAre("4:c0<c0"));
  EXPECT_THAT(opened_on(3), UnorderedElementsAre("10:c0<c0", "10:11<11"));
}

TEST_F(Perf, AJobsCountAddsBothKindsOfCoreAndScalesOnlyForTimeOnNeither) {
  make_hybrid_node();
  // All the time on performance cores; then 30 % and 70 %; then a quarter on each.
  readings = [](const perf_event_attr& set) {
    return set.type == 10 || set.config >> 32U == 10
               ? Words{1, 100, 0, 0, 1, 200, 70, 700, 1, 300, 95, 750}
               : Words{1, 100, 100, 5000, 1, 200, 130, 6500, 1, 300, 155, 6600};
  };
  const PerfTarget job{.whole_cpus = false, .process = 77};
  PerfCounters counters = open_events({"hardware/instructions/"}, job);
  for (const int expected : {5000, 7200, 7500})
    EXPECT_THAT(counts_of(sample(counters), "count"), ElementsAre(Pair("job", expected)));
  PerfCounters by_kind = open_events({"cpu_core/event=0xc7/", "cpu_atom/event=0xc8/"}, job);
  for (const int expected : {5000, 7200})
    EXPECT_THAT(counts_of(sample(by_kind), "count"), ElementsAre(Pair("job", expected)));
}

TEST_F(Perf, WithoutPrivilegesTheJobsOwnUserTimeIsCounted) {
  make_node("AuthenticAMD", 23, 0x31, 4);
  add_pmu("amd_l3", 11, "0");
  write("proc/sys/kernel/perf_event_paranoid", "2");
  refuse = [](const perf_event_attr& set, pid_t pid) {
    return pid < 0 || !set.exclude_kernel ? EACCES : 0;
  };
  PerfCounters counters = open_table();
  ASSERT_EQ(calls.size(), 5);
  for (const Call& call : calls)
    EXPECT_TRUE(call.pid == 77 && call.cpu == -1 && call.attributes.inherit);
  const Round round = sample(counters);
  EXPECT_THAT(counts_of(round, "instructions"), ElementsAre(Pair("job", 5)));
  EXPECT_THAT(round.notes, ElementsAre(HasSubstr("without their time in the kernel")));
  EXPECT_THAT(reason_for(round, "l3_misses"), HasSubstr("perf_event_paranoid is 2"));
  EXPECT_EQ(round.fixes.at("dram_lines"), "sudo modprobe amd-uncore");
}

TEST_F(Perf, WhatHappensOnlyInTheKernelIsNotCountedAsZero) {
  make_node("AuthenticAMD", 23, 0x31, 4);
  refuse = [](const perf_event_attr& set, pid_t) { return set.exclude_kernel ? 0 : EACCES; };
  const auto counter = [](const std::string& name) {
    return CounterEvents{name, {*EventSpec::parse("software/" + name + "/")}};
  };
  PerfCounters counters(
      root, read_topology(root),
      {counter("context-switches"), counter("cpu-migrations"), counter("page-faults")},
      {.process = 77}, opener());
  const Round round = sample(counters);
  EXPECT_THAT(round.counters,
              ElementsAre(testing::Field(&Column<std::uint64_t>::name, "page-faults")));
  EXPECT_THAT(reason_for(round, "context-switches"), HasSubstr("in the kernel"));
  EXPECT_THAT(reason_for(round, "cpu-migrations"), HasSubstr("in the kernel"));
}

TEST_F(Perf, TheSelfTestRunsWhileAThreadsEventsTakeTurnsAndNeverRests) {
  make_node("AuthenticAMD", 25, 0x11, 4);
  // A fourth reading, after a sleep, would find that the event had no turn.
  readings = [](const auto&) {
    return Words{1, 1, 1, 0, 1, 2, 2, 0, 1, 3, 3, 200'000'000, 1, 4, 3, 0};
  };
  const Checks checks = self_test(root, Catalogue::built_in(), opener());
  EXPECT_TRUE(checks.at(1).ok) << checks.at(1).detail;
}

TEST_F(Perf, PartOfASumIsNoValue) {
  make_node("GenuineIntel", 6, 0x55, 4);
  refuse = [](const perf_event_attr& set, pid_t) { return set.config == 0x80c7 ? EINVAL : 0; };
  PerfCounters counters = open_table();
  const Round round = sample(counters);
  EXPECT_THAT(counts_of(round, "flop_count"), ElementsAre());
  EXPECT_EQ(counts_of(round, "cycles").size(), 4);
}

TEST_F(Perf, TheSelfTestTellsRightCountsFromWrongOnes) {
  make_node("AuthenticAMD", 25, 0x11, 4);
  add_pmu("amd_umc_0", 20, "0");
  readings = [](const perf_event_attr& set) {
    // All the flops, but a hundred lines of the memory.
    const std::uint64_t count = set.type == 4 ? 200'000'000 : 100;
    return Words{1, 1, 1, 0, 1, 2, 2, 0, 1, 3, 3, count, 1, 4, 4, count};
  };
  const Checks checks = self_test(root, Catalogue::built_in(), opener());
  EXPECT_TRUE(checks.at(1).ok) << checks.at(1).detail;
  EXPECT_FALSE(checks.at(2).ok || checks.at(2).skipped) << checks.at(2).detail;
}

}  // namespace
}  // namespace jobwarden
