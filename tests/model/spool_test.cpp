#include <gmock/gmock.h>

#include "model/spool/spool_format.hpp"
#include "model/spool/spool_replay.hpp"
#include "model/spool/spool_writer.hpp"

namespace jobwarden {
namespace {

using namespace std::chrono_literals;
using testing::Contains;
using testing::HasSubstr;

constexpr Time kStart(1'767'607'200s);

RunHeader header() {
  return {{.id = "7", .user = "alice", .nodes = {"n1"}, .span = {kStart, {}}}, "boot", 100s};
}

Round round_at(Duration elapsed, std::uint64_t count) {
  Round round{"boot", kStart + elapsed, 100s + elapsed, 1s};
  round.add_counter("cycles", "0", count, ~std::uint64_t{0});
  round.add_gauge("gpu_power", "0", 0.1);
  round.add_gauge("gpu_power", "1", 250.0);
  round.add_gauge("mem_free", "", because("no file"));
  return round;
}

std::string bytes_of(const std::vector<SpoolRecord>& records) {
  std::string bytes;
  for (const auto& record : records) bytes += encode(record);
  return bytes;
}

std::pair<std::vector<SpoolRecord>, std::size_t> decoded(std::string_view bytes) {
  std::vector<SpoolRecord> records;
  const auto damaged =
      decode_spool(bytes, [&](SpoolRecord record) { records.push_back(std::move(record)); });
  return {records, damaged};
}

std::vector<SpoolRecord> some_records() {
  return {header(),
          round_at(0s, (std::uint64_t{1} << 63U) + 1),
          JobGpus{{"1"}},
          NodeShare{4, 4},
          JobNotice{.scheduler_id = "7", .start = kStart},
          TaskResources{{"0"}},
          NodeRound{.node = "n1"},
          SampleLoss{"n1", {kStart, kStart}, 2},
          round_at(1s, 5)};
}

TEST(Spool, CutAtAnyByteYieldsEveryWholeRecord) {
  const auto records = some_records();
  const std::string bytes = bytes_of(records);
  for (std::size_t size = 0; size <= bytes.size(); ++size) {
    auto whole = records;
    while (bytes_of(whole).size() > size) whole.pop_back();
    const auto [found, damaged] = decoded(std::string_view(bytes).substr(0, size));
    ASSERT_TRUE(found == whole) << "cut at " << size;
    ASSERT_EQ(damaged, size - bytes_of(whole).size());
    ASSERT_EQ(replay_spool(bytes.substr(0, size)).samples.warnings.size(), damaged > 0 ? 1 : 0);
  }
}

TEST(Spool, AnEventOfAnUnknownKindCostsOnlyItself) {
  JobNotice known{.scheduler_id = "7", .guard = {.events = {{.time = kStart, .temp_c = 91}}}};
  JobNotice later = known;
  later.guard.events.insert(later.guard.events.begin(), {kStart, static_cast<GuardEventKind>(99)});
  EXPECT_TRUE(decode_all<JobNotice>(encode(later)) == std::vector{known});
}

TEST(Spool, EachFlippedBitCostsOnlyItsRecord) {
  const auto records = some_records();
  const std::string intact = bytes_of(records);
  std::size_t bit = 0;
  for (std::ptrdiff_t hit = 0; hit < std::ssize(records); ++hit) {
    auto others = records;
    others.erase(others.begin() + hit);
    for (std::size_t left = 8 * encode(records[hit]).size(); left > 0; --left, ++bit) {
      std::string bytes = intact;
      bytes[bit / 8] = static_cast<char>(bytes[bit / 8] ^ (1 << bit % 8));
      ASSERT_TRUE(looks_like_spool(bytes));
      ASSERT_TRUE(decoded(bytes).first == others) << "flipped bit " << bit;
      ASSERT_THAT(replay_spool(bytes).samples.warnings, Contains(HasSubstr("damaged")));
    }
  }
}

TEST(Spool, TimesThatNoClockGivesAreLeftOut) {
  Round overflowing = round_at(1s, 2);
  overflowing.monotonic = Duration::min();
  const auto recording =
      replay_spool(bytes_of({header(), round_at(0s, 1), overflowing, round_at(20 * 365 * 24h, 3)}));
  EXPECT_EQ(time_span(recording.samples), (Span{kStart, kStart}));
  EXPECT_THAT(recording.samples.warnings,
              testing::ElementsAre(HasSubstr("years away"), HasSubstr("damaged")));
}

TEST(Spool, NoCounterRunsAcrossASuspend) {
  std::vector<SpoolRecord> records{header(), round_at(0s, 1)};
  for (const auto elapsed : {1s, 2s})
    std::get<Round>(records.emplace_back(round_at(elapsed, 5))).wall += 8h;
  EXPECT_EQ(replay_spool(bytes_of(records)).samples.nodes.at("n1").restarts,
            (std::vector{kStart, kStart + 1s}));
}

TEST(Spool, ABootWithItsClockBehindFollowsTheOneBefore) {
  std::vector<SpoolRecord> records{header(), round_at(0s, 100), round_at(10s, 200)};
  for (const auto elapsed : {5s, 15s})
    std::get<Round>(records.emplace_back(round_at(elapsed, elapsed.count()))).boot_id = "another";
  const auto node = replay_spool(bytes_of(records)).samples.nodes.at("n1");
  const auto& readings = node.counters.at("cycles").at("0").readings;
  ASSERT_EQ(readings.size(), 4);
  EXPECT_EQ(readings[2].value, 5);
  EXPECT_EQ(node.restarts, std::vector{readings[2].time});
  EXPECT_EQ(readings[3].time - readings[2].time, 10s);
}

TEST(Spool, AStepOfTheWallClockChangesNoDuration) {
  Round later = round_at(10s, 5);
  later.wall -= 1h;
  const auto recording = replay_spool(bytes_of({header(), round_at(0s, 1), later}));
  EXPECT_EQ(time_span(recording.samples), (Span{kStart, kStart + 10s}));
}

TEST(Spool, AnotherBootIsMarked) {
  Round later = round_at(60s, 0);
  later.boot_id = "another";
  later.monotonic = 3s;
  const auto recording = replay_spool(bytes_of({header(), round_at(0s, 9), later}));
  EXPECT_EQ(recording.samples.nodes.at("n1").restarts, std::vector{kStart + 60s});
}

TEST(Spool, ASliverAtTheEndJoinsTheLastInterval) {
  Round last = round_at(2010ms, 30);
  last.last = true;
  const auto recording =
      replay_spool(bytes_of({header(), round_at(0s, 0), round_at(1s, 10), round_at(2s, 20), last}));
  const auto& readings = recording.samples.nodes.at("n1").counters.at("cycles").at("0").readings;
  ASSERT_EQ(readings.size(), 3);
  EXPECT_EQ(readings.back().value, 30);
}

TEST(Spool, OnlyTheJobsGpusAreReplayed) {
  const auto samples = replay_spool(bytes_of(some_records())).samples;
  EXPECT_THAT(samples.nodes.at("n1").gauges.at("gpu_power"),
              testing::ElementsAre(testing::Key("1")));
  EXPECT_EQ(samples.missing.at("mem_free"), "no file");
}

TEST(Spool, WideningKeepsAYearUnderTheCap) {
  constexpr std::uint64_t kCap = 64'000'000;
  constexpr std::uint64_t kRoundBytes = 1000;
  std::uint64_t size = 0;
  for (Duration elapsed{}; elapsed < 365 * 24h; size += kRoundBytes) {
    elapsed += widened_step(1s, size, kCap).value_or(365 * 24h);
  }
  EXPECT_LT(size, kCap);
  EXPECT_EQ(widened_step(1s, 0, kCap), 1s);
  EXPECT_EQ(widened_step(1s, kCap, kCap), std::nullopt);
}

}  // namespace
}  // namespace jobwarden
