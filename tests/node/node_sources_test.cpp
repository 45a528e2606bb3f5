#include <gmock/gmock.h>

#include "node/sources/infiniband.hpp"
#include "node/sources/memory_limit.hpp"
#include "node/sources/part_sum.hpp"
#include "node/sources/proc.hpp"
#include "node/sources/rapl.hpp"
#include "node/sources/traffic.hpp"
#include "support/sysroot.hpp"

namespace jobwarden {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

class NodeSource : public SysrootTest {
 protected:
  void zone(const std::string& folder, const std::string& name, std::uint64_t microjoules) const {
    const Path path = Path("sys/class/powercap") / folder;
    write(path / "name", name);
    write(path / "max_energy_range_uj", "65532610987");
    write(path / "energy_uj", std::to_string(microjoules));
  }

  static auto energy_at(Rapl& rapl, Duration time) {
    Round round{.monotonic = time};
    rapl.sample(round);
    return counts_of(round, "energy_uj");
  }

  Round read(void (*source)(const Sysroot&, Round&)) const {
    Round round;
    source(Sysroot(root), round);
    return round;
  }

  Round cpu_ticks() {
    Round round;
    sample_cpu_ticks(stat, round);
    return round;
  }

  KeptFile stat{root / "proc/stat"};
};

TEST_F(NodeSource, TheMemoryLimitIsTheTightestAboveTheProcess) {
  write("proc/self/cgroup", "4:memory:/old\n0::/job/step/task");
  write("sys/fs/cgroup/memory/old/memory.limit_in_bytes", "9223372036854771712");
  write("sys/fs/cgroup/job/step/task/memory.max", "max");
  EXPECT_EQ(own_memory_limit(root), std::nullopt);
  write("sys/fs/cgroup/job/memory.max", "1000");
  write("sys/fs/cgroup/job/step/memory.max", "2000");
  EXPECT_EQ(own_memory_limit(root), 1000);
  write("sys/fs/cgroup/memory/old/memory.limit_in_bytes", "500");
  EXPECT_EQ(own_memory_limit(root), 500);
}

TEST_F(NodeSource, RaplWraps) {
  zone("intel-rapl:0", "package-0", 65'532'000'000);
  Rapl rapl(root, "GenuineIntel");
  energy_at(rapl, 0s);
  zone("intel-rapl:0", "package-0", 224'389'013);
  EXPECT_THAT(energy_at(rapl, 1s), ElementsAre(Pair("0", 225'000'000)));
  EXPECT_EQ(rapl.longest_pause(), 30s);
}

TEST_F(NodeSource, RaplCountsEveryWrapBetweenTwoSamples) {
  zone("intel-rapl:0", "package-0", 0);
  Rapl rapl(root, "GenuineIntel");
  constexpr std::uint64_t kEvery30Seconds = 6'750'000'000;
  for (std::uint64_t poll = 0; poll <= 40; ++poll) {
    zone("intel-rapl:0", "package-0", poll * kEvery30Seconds % 65'532'610'987);
    rapl.keep_up(30s * poll);
  }
  EXPECT_THAT(energy_at(rapl, 1200s), ElementsAre(Pair("0", 40 * kEvery30Seconds)));
}

TEST_F(NodeSource, ARaplResetIsNoWrap) {
  zone("intel-rapl:0", "package-0", 5'000'000);
  Rapl rapl(root, "GenuineIntel");
  energy_at(rapl, 0s);
  zone("intel-rapl:0", "package-0", 1000);
  EXPECT_THAT(energy_at(rapl, 1s), ElementsAre(Pair("0", 0)));
}

TEST_F(NodeSource, RaplAddsOnlyPackages) {
  const auto set = [&](std::uint64_t seconds) {
    zone("intel-rapl:0", "psys", seconds * 9'610'000);
    zone("intel-rapl:1", "package-0", seconds * 3'780'000);
    zone("intel-rapl:1:0", "core", seconds * 840'000);
    zone("intel-rapl-mmio:0", "package-0", seconds * 3'780'000);
  };
  set(0);
  Rapl rapl(root, "GenuineIntel");
  energy_at(rapl, 0s);
  set(1);
  Round round{.monotonic = 1s};
  rapl.sample(round);
  EXPECT_THAT(round.counters.at(0).values, ElementsAre(Pair("0", 3'780'000)));
}

TEST_F(NodeSource, AmdsDiesRepeatTheirSocketAndIntelsDoNot) {
  const auto set = [&](std::uint64_t seconds) {
    zone("intel-rapl:0", "package-0-die-0", seconds * 200'000'000);
    zone("intel-rapl:1", "package-0-die-1", seconds * 200'000'000);
    zone("intel-rapl:2", "package-1-die-2", seconds * 150'000'000);
    zone("intel-rapl:3", "package-1-die-3", seconds * 150'000'000);
  };
  set(0);
  Rapl amd(root, "AuthenticAMD");
  Rapl intel(root, "GenuineIntel");
  energy_at(amd, 0s);
  energy_at(intel, 0s);
  set(1);
  EXPECT_THAT(energy_at(amd, 1s), ElementsAre(Pair("0", 200'000'000), Pair("1", 150'000'000)));
  EXPECT_THAT(energy_at(intel, 1s), testing::SizeIs(4));
}

TEST_F(NodeSource, OmniPathsFlitsAreTwoWordsEach) {
  for (const char* device : {"hfi1_0", "mlx5_0"})
    write(Path("sys/class/infiniband") / device / "ports/1/counters/port_rcv_data", "500000000");
  EXPECT_THAT(counts_of(read(sample_infiniband), "port_rcv_data"),
              ElementsAre(Pair("hfi1_0/1", 1'000'000'000), Pair("mlx5_0/1", 500'000'000)));
}

TEST_F(NodeSource, NvmePathsReplaceTheirNamespaceWhetherOrNotThatCounts) {
  for (const char* disk : {"nvme0n1", "nvme0c0n1", "nvme0c1n1", "nvme1n1"}) {
    write(Path("sys/block") / disk / "stat", "1 0 10 0 1 0 20 0 0 0 0");
    write(Path("sys/block") / disk / "device/model", "disk");
    write(Path("sys/block") / disk / "hidden", disk[5] == 'c' ? "1" : "0");
  }
  for (const char* sectors : {"0", "20"}) {
    write("sys/block/nvme0n1/stat", fmt::format("0 0 {} 0 0 0 0 0 0 0 0", sectors));
    EXPECT_THAT(
        counts_of(read(sample_disks), "disk_read_bytes"),
        ElementsAre(Pair("nvme0c0n1", 5120), Pair("nvme0c1n1", 5120), Pair("nvme1n1", 5120)));
  }
}

TEST_F(NodeSource, AVirtualFunctionIsInItsMasterButABondedCardIsNot) {
  const Path net = "sys/class/net";
  for (const char* card : {"eth0", "enP1s1", "bond0", "eno1"}) {
    write(net / card / "statistics/rx_bytes", "700");
    write(net / card / "type", "1");
    if (card[0] != 'b') write(net / card / "device/vendor", "1");
  }
  std::filesystem::create_symlink("../eth0", root / net / "enP1s1/master");
  std::filesystem::create_symlink("../bond0", root / net / "eno1/master");
  EXPECT_THAT(counts_of(read(sample_ethernet), "eth_rcv_bytes"),
              ElementsAre(Pair("eno1", 700), Pair("eth0", 700)));
}

TEST_F(NodeSource, ABadInfinibandPortCostsOnlyItself) {
  write("sys/class/infiniband/a/ports/1/counters/port_rcv_data", "N/A (no PMA)");
  write("sys/class/infiniband/b/ports/1/state", "4: ACTIVE");
  write("sys/class/infiniband/c/ports/1/counters/port_rcv_data", "4294967295");
  write("sys/class/infiniband/c/ports/2/counters/port_rcv_data", "4294967295");
  write("sys/class/infiniband/c/ports/2/counters_ext/port_rcv_data_64", "5000000000");
  const Round round = read(sample_infiniband);
  EXPECT_THAT(counts_of(round, "port_rcv_data"), ElementsAre(Pair("c/2", 5'000'000'000)));
  EXPECT_THAT(round.notes, ElementsAre(HasSubstr("c/1 has a full 32-bit counter")));
  EXPECT_EQ(reason_for(round, "port_xmit_data"), "no InfiniBand port has data counters");
}

TEST_F(NodeSource, GuestTimeCountsOnceAndIowaitMayFall) {
  write("proc/stat", "cpu  0 0 0 0 100 0 0 0 0 0");
  const auto before = counts_of(cpu_ticks(), "cpu_ticks_total").at("");
  write("proc/stat", "cpu  100 0 0 101 99 0 0 0 100 0");
  EXPECT_EQ(counts_of(cpu_ticks(), "cpu_ticks_total").at("") - before, 200);
  EXPECT_EQ(counts_of(cpu_ticks(), "cpu_ticks_user").at(""), 100);
}

TEST_F(NodeSource, TrafficIsCountedOnceAtTheHardware) {
  for (const char* disk : {"sda", "dm-0"})
    write(Path("sys/block") / disk / "stat", "1 0 10 0 1 0 20 0 0 0 0");
  write("sys/block/sda/device/model", "disk");
  for (const char* card : {"eth0", "bond0", "ib0"}) {
    write(Path("sys/class/net") / card / "statistics/rx_bytes", "700");
    write(Path("sys/class/net") / card / "type", card[0] == 'i' ? "32" : "1");
    if (card[0] != 'b') write(Path("sys/class/net") / card / "device/vendor", "1");
  }
  write("proc/fs/lustre/llite/scratch-ff/stats",
        "snapshot_time 1.5 secs.nsecs\nread_bytes 3 samples [bytes] 1 4096 8193 99");
  EXPECT_THAT(counts_of(read(sample_disks), "disk_read_bytes"), ElementsAre(Pair("sda", 5120)));
  EXPECT_THAT(counts_of(read(sample_disks), "disk_write_bytes"), ElementsAre(Pair("sda", 10240)));
  EXPECT_THAT(counts_of(read(sample_ethernet), "eth_rcv_bytes"), ElementsAre(Pair("eth0", 700)));
  EXPECT_THAT(counts_of(read(sample_lustre), "lustre_read_bytes"),
              ElementsAre(Pair("scratch-ff", 8193)));
  EXPECT_THAT(counts_of(read(sample_lustre), "lustre_write_bytes"),
              ElementsAre(Pair("scratch-ff", 0)));
}

/// The total for each round's parts, or -1 if it has none.
std::vector<std::int64_t> totals_of(
    const std::vector<std::map<std::string, std::uint64_t>>& rounds) {
  PartSum sum("bytes", "disk");
  std::vector<std::int64_t> totals;
  for (const auto& parts : rounds) {
    Round round;
    for (const auto& [part, count] : parts) round.add_counter("bytes", part, count);
    sum.add_up(round);
    const auto total = counts_of(round, "bytes");
    totals.push_back(total.empty() ? -1 : static_cast<std::int64_t>(total.at("")));
  }
  return totals;
}

TEST(PartSum, APartCountsWhileItIsThere) {
  EXPECT_THAT(
      totals_of({{{"a", 10}}, {{"a", 11}, {"b", 500}}, {{"a", 12}, {"b", 520}}, {{"b", 530}}}),
      ElementsAre(10, 11, 32, 42));
  EXPECT_THAT(totals_of({{}, {{"a", 70}}, {{"a", 75}}}), ElementsAre(-1, 0, 5));
}

TEST(PartSum, AGlitchCostsNothing) {
  EXPECT_THAT(totals_of({{{"a", 100}, {"b", 0}}, {{"a", 0}, {"b", 1}}, {{"a", 102}, {"b", 2}}}),
              ElementsAre(100, -1, 104));
}

TEST(PartSum, AnUnknownRiseIsNotIdleTime) {
  EXPECT_THAT(totals_of({{{"a", 100}}, {{"a", 1}}, {{"a", 2}}, {{"a", 5}}}),
              ElementsAre(100, -1, 0, 3));
  EXPECT_THAT(totals_of({{{"a", 100}}, {}, {{"a", 900}}, {{"a", 901}}}),
              ElementsAre(100, -1, 0, 1));
}

}  // namespace
}  // namespace jobwarden
