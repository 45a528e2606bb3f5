#include "analysis/aggregate/aggregate.hpp"

#include <gmock/gmock.h>

#include <algorithm>

namespace jobwarden {
namespace {

using namespace std::chrono_literals;
using testing::Contains;
using testing::HasSubstr;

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
    return aggregate(samples, {.nodes = nodes, .span = {at(start), at(end)}}, options).figures;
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

TEST_F(Aggregate, AGlitchOfSeveralReadingsIsNeitherIdleTimeNorABurst) {
  counter("port_rcv_data", "p", {1000, 1010, 0, 0, 0, 1050, 1060});
  EXPECT_THAT(report(0, 60).warnings, Contains(HasSubstr("rcv_data: 4 intervals dropped")));
  EXPECT_EQ(metric("rcv_data", 0, 60).statistics, (Statistics{4, std::nullopt, 4, 4, 4}));
}

TEST_F(Aggregate, IdleTimeAfterAResetCounts) {
  counter("port_rcv_data", "p", {1000, 1010, 0, 0, 10});
  EXPECT_EQ(metric("rcv_data", 0, 40).statistics.min_p10, 0);
  EXPECT_EQ(metric("rcv_data", 0, 40).coverage, 0.75);
}

TEST_F(Aggregate, AnImpossibleReadingGivesWhatAMissingOneDoes) {
  const auto report_with = [&](std::optional<double> watts, std::optional<double> percent) {
    samples = {};
    gauge("gpu_power", "0", {240, 260, watts, 250, 250});
    gauge("gpu_utilization", "0", {10, percent, 20, 10, 20});
    gauge("socket_power_w", "0", {100, 100, 100, 100, 100});
    gauge("socket_power_w", "1", {90, 90, 80, watts, 90});
    return report(0, 40);
  };
  JobReport expected = report_with(kGap, kGap);
  for (const double watts : {4294967.29, -1.0}) {
    JobReport found = report_with(watts, 9000);
    EXPECT_THAT(found.warnings,
                Contains("gpu_utilization: 1 impossible reading left out, such as 9000 % on n1"));
    EXPECT_EQ(std::erase_if(found.warnings, testing::Matches(HasSubstr("impossible"))), 3);
    EXPECT_EQ(found, expected);
  }
}

TEST_F(Aggregate, OnlyImpossibleReadingsAreTheReasonForNoValue) {
  gauge("gpu_power", "0", {-5, -5});
  EXPECT_EQ(report(0, 10).unavailable.at("gpu_power"),
            "its readings are impossible, such as -5 W on n1");
  EXPECT_EQ(report(0, 10).energy.gpu_j, std::nullopt);
}

TEST_F(Aggregate, ASumOverCpusIsNoPercentage) {
  gauge("cpu_usage_user", "", {6400, 6400});
  EXPECT_THAT(report(0, 10).unavailable.at("cpu_usage_user"), testing::HasSubstr("impossible"));
}

TEST_F(Aggregate, AGpuThatReportsNoPowerIsNamedAndGetsNoEnergy) {
  gauge("gpu_power", "0", {100, 100});
  const double of_one = report(0, 10).energy.gpu_j.value_or(-1);
  gauge("gpu_temperature", "1", {50, 50});
  samples.nodes["n1"].gauges["gpu_power"]["2"].readings = {{at(0), {}}, {at(10), {}}};
  EXPECT_EQ(report(0, 10).energy.gpu_j, of_one);
  EXPECT_THAT(report(0, 10).warnings,
              testing::Contains("gpu_j leaves out what reported no power: n1 GPU 2, n1 GPU 1"));
}

TEST_F(Aggregate, ATimePerStepIsNoCounterEvenIfItRises) {
  gauge("step_time", "", {1, 2, 3, 4});
  gauge("cpu_time", "", {1, 2, 3, 4});
  EXPECT_NE(report(0, 30).metric("step_time"), nullptr);
  EXPECT_EQ(report(0, 30).metric("cpu_time"), nullptr);
}

TEST_F(Aggregate, RangesRefuseNothingReal) {
  gauge("socket_power_w", "0", {600'000, 0});
  gauge("cpu_usage_user", "", {100.4, 0});
  gauge("gpu_utilization", "0", {100, 0});
  gauge("gpu_temperature", "0", {-40, 125});
  gauge("a_sites_own", "", {-1e30, 1e30});
  EXPECT_THAT(report(0, 10).warnings, testing::IsEmpty());
}

TEST_F(Aggregate, ARangeDoesNotApplyToARatioOfCounters) {
  Catalogue catalogue = Catalogue::built_in();
  catalogue.extend(R"(metric = [{name = "ipc", scope = "cpu", unit = "1", range = [0, 2], )"
                   R"(formula = "instructions / cycles"}])",
                   "site.toml");
  options.catalogue = &catalogue;
  nodes = {"n1", "n2"};
  counter("instructions", "0", {0, 50});
  counter("cycles", "0", {0, 10});
  gauge("ipc", "0", {1, 5}, "n2");
  EXPECT_EQ(metric("ipc", 0, 10).statistics.mean, (5 + 1) / 2);
}

TEST_F(Aggregate, ASiteStatesLimitsOfItsOwn) {
  Catalogue catalogue = Catalogue::built_in();
  catalogue.extend(R"(
    counters = { packets = { stops_at = [65535] } }
    gauges = { socket_power_w = { range = [10, 500] } }
    metric = [{name = "inlet", scope = "node", unit = "°C", range = [5, inf]},
              {name = "packet_rate", scope = "node", unit = "1", formula = "packets / t"},
              {name = "gpu_power", scope = "gpu", unit = "W", description = "Keeps its range"}])",
                   "site.toml");
  options.catalogue = &catalogue;
  counter("packets", "", {0, 100, 65535});
  gauge("socket_power_w", "0", {100, 501, 100});
  gauge("inlet", "", {20, 0, 20});
  gauge("gpu_power", "0", {50, -1, 50});
  EXPECT_EQ(metric("packet_rate", 0, 20).statistics.mean, 10);
  EXPECT_EQ(metric("energy_sum", 0, 20).statistics.mean, 320);
  EXPECT_EQ(metric("inlet", 0, 20).statistics.mean, 20);
  EXPECT_EQ(metric("gpu_power", 0, 20).statistics.mean, 50);
  for (const char* wrong :
       {"gauges.a.range = [1, 0]", "gauges.a.range = [0]", "gauges.a.range = [0, 1, 2]",
        "gauges.a.range = 5", "gauges.a.range = [0, nan]", "gauges.a.stops_at = [1]",
        "counters.b.range = [0, 1]", "counters.b.stops_at = 5", "counters.b.stops_at = [-1]"})
    EXPECT_THROW(catalogue.extend(wrong, "site.toml"), Failure) << wrong;
}

TEST_F(Aggregate, NoIntervalSpansTheTimeThatACounterWasFull) {
  counter("port_rcv_data", "p", {0, 10, 0xffff'ffff, 0xffff'ffff, 500, 510});
  EXPECT_EQ(metric("rcv_data", 0, 50).statistics.max_p90, 4);
  EXPECT_EQ(metric("rcv_data", 0, 50).coverage, 0.4);
  EXPECT_THAT(report(0, 50).warnings,
              testing::ElementsAre("rcv_data: 2 impossible readings left out, such as "
                                   "port_rcv_data stuck at 4294967295 on n1"));
}

TEST_F(Aggregate, AWideCounterMayRestAtTheTopOfANarrowOne) {
  counter("port_rcv_data", "p", {0xffff'ffff, 0xffff'ffff, 0x1'0000'0009});
  EXPECT_EQ(metric("rcv_data", 0, 20).statistics.mean, 2);
  EXPECT_THAT(report(0, 20).warnings, testing::IsEmpty());
}

TEST_F(Aggregate, TicksSampledTooFastAreBucketed) {
  auto& readings = samples.nodes["n1"].counters["job_cpu_us"][""].readings;
  for (int step = 0; step <= 200; ++step)
    readings.push_back({at(0) + step * 5ms, step / 4 * 10'000});
  const MetricSummary unstated = metric("job_cpu_cores", 0, 1);
  samples.step = 5ms;
  EXPECT_DOUBLE_EQ(metric("job_cpu_cores", 0, 1).statistics.max_p90, 0.5);
  EXPECT_EQ(metric("job_cpu_cores", 0, 1), unstated);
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

TEST_F(Aggregate, ADoubledIntervalDoesNotFavourTheBeginning) {
  auto& readings = samples.nodes["n1"].gauges["mem_free"][""].readings;
  for (int second = 0; second <= 100; second += second < 40 ? 1 : 2)
    readings.push_back({at(second), second < 40 ? 1 : 9});
  const MetricSummary result = metric("mem_free", 0, 100);
  EXPECT_EQ(result.statistics.median_avg, 9);
  EXPECT_DOUBLE_EQ(result.statistics.mean, (39.5 * 1 + 60.5 * 9) / 100);
  EXPECT_EQ(result.bucket_s, std::nullopt);
}

TEST_F(Aggregate, ABucketAveragesAGaugeByTime) {
  auto& readings = samples.nodes["n1"].gauges["mem_free"][""].readings;
  for (const int second : {0, 1, 2, 3, 4, 24, 44, 64})
    readings.push_back({at(second), second < 4 ? 64 : 0});
  options.bucket = 100s;
  EXPECT_DOUBLE_EQ(metric("mem_free", 0, 64).statistics.max_p90, 3.5);
}

TEST_F(Aggregate, TheMeanOfARateIsTheRiseOverTheTimeThoughReadingsAreMissing) {
  counter("port_rcv_data", "p", {0, 100, 200, kGap, kGap, kGap, 200});
  EXPECT_DOUBLE_EQ(metric("rcv_data", 0, 60).statistics.mean, 200.0 * 4 / 60);
  EXPECT_EQ(metric("rcv_data", 0, 60).statistics.median_avg, 40);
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
