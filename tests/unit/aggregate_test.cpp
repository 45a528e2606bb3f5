#include "aggregate/aggregate.hpp"

#include <gmock/gmock.h>

#include <algorithm>

namespace jobwarden {
namespace {

using namespace std::chrono_literals;
using testing::Contains;
using testing::HasSubstr;
using testing::Not;

constexpr std::nullopt_t kGap = std::nullopt;

Time at(int second) { return Time(std::chrono::seconds(1'000'000 + second)); }

class Aggregate : public testing::Test {
 protected:
  /// Readings 10 s apart from second 0.
  template <class Value>
  static void fill(Track<Value>& track, const std::vector<std::optional<Value>>& values) {
    for (int second = 0; const auto& value : values) {
      track.readings.push_back({at(std::exchange(second, second + 10)), value});
    }
  }
  CounterTrack& counter(const char* name, const char* id,
                        const std::vector<std::optional<std::uint64_t>>& values,
                        const char* node = "n1") {
    CounterTrack& track = samples.nodes[node].counters[name][id];
    fill(track, values);
    return track;
  }
  void gauge(const char* name, const char* id, const std::vector<std::optional<double>>& values,
             const char* node = "n1") {
    fill(samples.nodes[node].gauges[name][id], values);
  }

  JobReport report(int start, int end) const {
    return aggregate(samples, {.nodes = nodes, .span = {at(start), at(end)}}, options);
  }
  MetricSummary metric(const std::string& name, int start, int end) const {
    const auto metrics = report(start, end).metrics;
    return metrics.at(std::ranges::find(metrics, name, &MetricSummary::name) - metrics.begin());
  }

  SampleSet samples;
  AggregateOptions options;
  std::vector<std::string> nodes{"n1"};
};

TEST_F(Aggregate, OnlyIntervalsWhollyInsideTheJobCount) {
  counter("port_rcv_data", "p", {0, 1000, 1010, 1030, 9000});
  const auto result = metric("rcv_data", 5, 30);
  EXPECT_EQ(result.statistics.min_p10, 4);
  EXPECT_EQ(result.statistics.max_p90, 8);
  EXPECT_DOUBLE_EQ(result.coverage, 0.8);
}

TEST_F(Aggregate, ABucketDividesSumsInsteadOfAveragingRatios) {
  counter("instructions", "0", {0, 90, 100});
  counter("cycles", "0", {0, 10, 100});
  options.bucket = 20s;
  EXPECT_EQ(metric("ipc", 0, 20).statistics.median_avg, 1);
  EXPECT_EQ(metric("ipc", 0, 20).bucket_s, 20);
}

TEST_F(Aggregate, AnIntervalGoesToTheBucketOfItsMidpoint) {
  counter("port_rcv_data", "p", {0, 10, 30, 90});
  options.bucket = 15s;  // The midpoints are 5, 15 and 25.
  EXPECT_EQ(metric("rcv_data", 0, 30).statistics.min_p10, 4);
  EXPECT_EQ(metric("rcv_data", 0, 30).statistics.max_p90, 16);
}

TEST_F(Aggregate, ACounterWithAKnownRangeWraps) {
  counter("energy_uj", "0", {9'000'000'000, 500'000'000}).range = 10'000'000'000;
  EXPECT_EQ(metric("energy_sum", 0, 10).statistics.mean, 150 + 220);
  EXPECT_TRUE(report(0, 10).warnings.empty());
}

TEST_F(Aggregate, ARebootIsNoWrap) {
  counter("energy_uj", "0", {9'000'000'000, 500'000'000, 600'000'000}).range = 10'000'000'000;
  samples.nodes["n1"].restarts = {at(10)};
  EXPECT_EQ(metric("energy_sum", 0, 20).statistics.max_p90, 10 + 220);
}

TEST_F(Aggregate, DroppedIntervalsAreCountedAndUncovered) {
  counter("port_rcv_data", "p", {100, 110, 0, 130, 140});
  EXPECT_THAT(report(0, 40).warnings, Contains(HasSubstr("rcv_data: 2 intervals dropped")));
  EXPECT_EQ(metric("rcv_data", 0, 40).coverage, 0.5);
}

TEST_F(Aggregate, AGlitchOfTwoReadingsIsReported) {
  counter("port_rcv_data", "p", {1000, 1010, 0, 0, 1040});
  counter("port_xmit_data", "p", {1000, 1010, 0, 0, 10});
  EXPECT_THAT(report(0, 40).warnings, Contains(HasSubstr("rcv_data: a counter fell, stood still")));
  EXPECT_THAT(report(0, 40).warnings, Not(Contains(HasSubstr("xmit_data: a counter fell"))));
}

TEST_F(Aggregate, TicksSampledTooFastAreBucketed) {
  auto& readings = samples.nodes["n1"].counters["job_cpu_us"][""].readings;
  for (int step = 0; step <= 200; ++step)
    readings.push_back({at(0) + step * 5ms, step / 4 * 10'000});
  samples.step = 5ms;
  EXPECT_DOUBLE_EQ(metric("job_cpu_cores", 0, 1).statistics.max_p90, 0.5);
}

TEST_F(Aggregate, SilentNodesAreGapsInGpuEnergy) {
  gauge("gpu_power", "0", {100, 100});
  nodes = {"n1", "n2", "n3"};
  EXPECT_EQ(report(0, 10).energy.gpu_j, std::nullopt);
}

TEST_F(Aggregate, AMissingGaugeReadingIsAGapNotAZero) {
  gauge("mem_free", "", {4, 4, kGap, 4, 4});
  EXPECT_EQ(metric("mem_free", 0, 40).statistics.mean, 4);
  EXPECT_EQ(metric("mem_free", 0, 40).coverage, 0.75);
}

TEST_F(Aggregate, AWiderStepIsNoGap) {
  auto& readings = samples.nodes["n1"].gauges["mem_free"][""].readings;
  for (int second = 0; second <= 100; second += second < 60 ? 1 : 2)
    readings.push_back({at(second), 1});
  EXPECT_EQ(metric("mem_free", 0, 100).coverage, 1);
}

TEST_F(Aggregate, AWidenedRunUsesEqualBuckets) {
  auto& readings = samples.nodes["n1"].gauges["mem_free"][""].readings;
  for (int second = 0; second < 20; ++second) readings.push_back({at(second), 1});
  for (int second = 20; second <= 100; second += 10) readings.push_back({at(second), 9});
  samples.widest_step = 10s;
  EXPECT_EQ(metric("mem_free", 0, 100).statistics.median_avg, 9);
}

TEST_F(Aggregate, ASilentNodeLowersTheCoverage) {
  gauge("mem_free", "", {4, 4});
  nodes = {"n1", "n2"};
  EXPECT_EQ(metric("mem_free", 0, 10).coverage, 0.5);
  EXPECT_THAT(report(0, 10).warnings, Contains("no samples from n2"));
}

TEST_F(Aggregate, ATotalIsNotAddedToItsParts) {
  counter("port_rcv_data", "", {0, 20});
  counter("port_rcv_data", "a", {0, 10});
  counter("port_rcv_data", "b", {0, 10});
  EXPECT_EQ(metric("rcv_data", 0, 10).statistics.mean, 8);
}

TEST_F(Aggregate, PercentagesOfPartsAreNotAddedUp) {
  gauge("cpu_usage_user", "0", {80, 80});
  gauge("cpu_usage_user", "1", {60, 60});
  EXPECT_EQ(metric("cpu_usage_user", 0, 10).statistics.mean, 70);
}

TEST_F(Aggregate, MissesPerInstructionSpanTheNode) {
  counter("l3_misses", "0/0", {0, 1});
  counter("l3_misses", "1/0", {0, 3});
  counter("instructions", "0", {0, 100});
  counter("instructions", "1", {0, 300});
  EXPECT_EQ(metric("l3_misses_per_instruction", 0, 10).statistics.mean, 0.01);
}

TEST_F(Aggregate, EveryCoreMetricHasAValueOrAReason) {
  gauge("mem_free", "", {1, 1});
  samples.missing["port_rcv_data"] = "no port";
  const JobReport result = report(0, 10);
  EXPECT_EQ(result.metrics.size(), 1);
  EXPECT_EQ(result.unavailable.size(), 13);
  EXPECT_EQ(result.unavailable.at("rcv_data"), "no port");
  EXPECT_EQ(result.energy.total_j(), std::nullopt);
}

TEST_F(Aggregate, EnergyIsAnIntegralWithTheEndsProRata) {
  counter("energy_uj", "0", {0, 1'000'000'000, 2'000'000'000, 9'000'000'000});
  const Energy energy = report(5, 25).energy;
  EXPECT_EQ(energy.cpu_j, 500 + 1000 + 3500);
  EXPECT_EQ(energy.base_j, 220 * 20);
  EXPECT_EQ(energy.total_j(), 5000 + 4400);
  EXPECT_EQ(energy.gpu_j, std::nullopt);
}

TEST_F(Aggregate, GpuEnergyAddsTheCardsByTheTrapezoidRule) {
  gauge("gpu_power", "0", {100, 300, 100});
  gauge("gpu_power", "1", {50, 50, 50});
  EXPECT_EQ(report(0, 20).energy.gpu_j, 4000 + 1000);
}

TEST_F(Aggregate, AGapInPowerIsFilledOrElseGivesNoTotal) {
  gauge("gpu_power", "0", {100, 100, kGap, 100, 100});
  EXPECT_EQ(report(0, 40).energy.gpu_j, 4000);
  EXPECT_THAT(report(0, 40).warnings, Contains(HasSubstr("cover 75.0 %")));
  EXPECT_EQ(report(0, 400).energy.gpu_j, std::nullopt);
}

}  // namespace
}  // namespace jobwarden
