// Seeded properties of how a series' values are weighed.

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <utility>

#include "analysis/aggregate/aggregate.hpp"
#include "analysis/findings/findings.hpp"

namespace jobwarden {
namespace {

using namespace std::chrono_literals;

constexpr Time kFirstReading(1'000'000s);

double plain_mean(const std::vector<double>& values) {
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

double plain_median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

/// A GPU's power and utilisation, and a counter that has risen at the same rate since the last
/// time.
struct MadeUpSeries {
  std::vector<Time> times;
  std::vector<double> levels;

  void add(Time time, double level) {
    times.push_back(time);
    levels.push_back(level);
  }
  Span span() const { return {times.front(), times.back()}; }
  std::vector<double> rates() const { return {levels.begin() + 1, levels.end()}; }

  NodeSamples node() const {
    NodeSamples made;
    std::uint64_t bytes = 0;
    for (std::size_t at = 0; at < times.size(); ++at) {
      if (at > 0) bytes += std::llround(1e6 * levels[at] * to_seconds(times[at] - times[at - 1]));
      made.counters["disk_read_bytes"][""].readings.push_back({times[at], bytes});
      for (const char* name : {"gpu_power", "gpu_utilization"})
        made.gauges[name]["0"].readings.push_back({times[at], levels[at]});
    }
    return made;
  }

  Aggregation aggregation(Span job, std::optional<Duration> bucket = {}) const {
    SampleSet samples;
    samples.nodes["n1"] = node();
    return aggregate(samples, {.nodes = {"n1"}, .span = job}, {.bucket = bucket});
  }
  JobReport report(Span job, std::optional<Duration> bucket = {}) const {
    return aggregation(job, bucket).figures;
  }
};

const Statistics& of_gauge(const JobReport& report) {
  return report.metric("gpu_power")->statistics;
}

Statistics of_counter(const JobReport& report) {
  const Statistics& bytes = report.metric("disk_read")->statistics;
  return {.median_avg = bytes.median_avg / 1e6, .mean = bytes.mean / 1e6};
}

class TimeWeighting : public testing::Test {
 protected:
  static constexpr unsigned kSeeds = 60;

  int between(int low, int high) { return low + static_cast<int>(random() % (high - low + 1)); }

  /// Each reading is late by up to `jitter_percent` of the step.
  MadeUpSeries one_step(int lost_percent, int jitter_percent) {
    const Duration step = 100ms * between(1, 600);
    MadeUpSeries series;
    const int count = between(30, 150);
    for (int turn = 0; std::ssize(series.times) < count; ++turn) {
      if (lost_percent > 0 && between(1, 50) == 1) turn += between(5, 500);
      if (between(1, 100) > lost_percent)
        series.add(kFirstReading + step * turn + step * between(0, jitter_percent) / 100,
                   between(0, 100));
    }
    return series;
  }

  /// The dense part has most of the readings, at 80 and above. The sparse part has most of the
  /// time, at 20 and below.
  MadeUpSeries two_steps() {
    const Duration dense = 100ms * between(1, 20);
    const int factor = between(5, 60);
    const int jitter_percent = between(0, 1) * 10;
    const int sparse_before = between(0, 1) * between(5, 15);
    const int sparse_after = (sparse_before == 0 ? 1 : between(0, 1)) * between(5, 15);
    MadeUpSeries series;
    Time time = kFirstReading;
    const auto add = [&](int count, Duration step, int least) {
      for (int turn = 0; turn < count; ++turn) {
        time += step + step * between(-jitter_percent, jitter_percent) / 100;
        series.add(time, between(least, least + 20));
      }
    };
    add(sparse_before, dense * factor, 0);
    add(2 * (sparse_before + sparse_after), dense, 80);
    add(sparse_after, dense * factor, 0);
    return series;
  }

  std::mt19937 random{20260105};
};

TEST_F(TimeWeighting, EvenlySpacedReadingsWeighTheSameWithOrWithoutGaps) {
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    SCOPED_TRACE(seed);
    const int lost_percent = static_cast<int>(seed % 4) * 10;
    const MadeUpSeries series = one_step(lost_percent, 0);
    const JobReport report =
        series.report({series.times.front() - 1s * (seed % 3), series.times.back()});
    EXPECT_DOUBLE_EQ(of_gauge(report).mean, plain_mean(series.levels));
    if (lost_percent == 0) {
      EXPECT_NEAR(of_counter(report).mean, plain_mean(series.rates()), 1e-6);
    }
  }
}

TEST_F(TimeWeighting, GapsAndJitterLeaveMediansAsTheyAre) {
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    SCOPED_TRACE(seed);
    const MadeUpSeries series = one_step(between(0, 30), between(0, 50));
    const JobReport report = series.report(series.span());
    EXPECT_EQ(of_gauge(report).median_avg, plain_median(series.levels));
    EXPECT_NEAR(of_counter(report).median_avg, plain_median(series.rates()), 1e-4);
  }
}

TEST_F(TimeWeighting, AMeanIsTheIntegralOverTheTimeInAnyBuckets) {
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    SCOPED_TRACE(seed);
    const MadeUpSeries series = seed % 2 == 0 ? two_steps() : one_step(0, 30);
    double trapezoids = 0;
    double rise = 0;
    for (std::size_t at = 1; at < series.times.size(); ++at) {
      const double share =
          to_seconds(series.times[at] - series.times[at - 1]) / to_seconds(series.span().length());
      trapezoids += share * (series.levels[at] + series.levels[at - 1]) / 2;
      rise += share * series.levels[at];
    }
    const auto bucket = seed % 3 == 0 ? std::optional<Duration>(1s * between(1, 90)) : std::nullopt;
    const Aggregation aggregation = series.aggregation(series.span(), bucket);
    const JobReport report = judge(aggregation, {});
    EXPECT_NEAR(of_gauge(report).mean, trapezoids, 1e-6);
    EXPECT_NEAR(of_counter(report).mean, rise, 1e-4);
    EXPECT_NEAR(report.energy.gpu_j.value_or(0) / to_seconds(series.span().length()), trapezoids,
                1e-6);
    EXPECT_NEAR(mean_of(aggregation.profile.metrics.at("gpu_power").rows.at(0).cells), trapezoids,
                1e-3);
    EXPECT_NEAR(report.efficiency.gpu_percent.value_or(0), trapezoids, 1e-3);
  }
}

// A long gauge is worked on in stretches, whose ends must not show.
TEST_F(TimeWeighting, ALongSeriesHasTheFiguresOfItsReadings) {
  for (const int count : {4096, 4097, 8192, 20'001}) {
    SCOPED_TRACE(count);
    MadeUpSeries series;
    for (int at = 0; at < count; ++at) series.add(kFirstReading + 1s * at, between(10, 90));
    series.levels[4095] = 100;
    std::vector<double> of_buckets;
    for (auto at = series.levels.begin(); at != series.levels.end();) {
      const auto first =
          std::exchange(at, at + std::min<std::ptrdiff_t>(7, series.levels.end() - at));
      of_buckets.push_back(plain_mean({first, at}));
    }
    const double joules =
        plain_mean(series.levels) * count - (series.levels.front() + series.levels.back()) / 2;
    for (const auto bucket : {std::optional<Duration>(), std::optional<Duration>(7s)}) {
      const Aggregation aggregation = series.aggregation(series.span(), bucket);
      const std::vector<double>& values = bucket ? of_buckets : series.levels;
      EXPECT_NEAR(of_gauge(aggregation.figures).mean, plain_mean(values), 1e-9);
      EXPECT_NEAR(of_gauge(aggregation.figures).median_avg, plain_median(values), 1e-9);
      EXPECT_EQ(aggregation.figures.metric("gpu_power")->highest, 100);
      EXPECT_NEAR(aggregation.figures.energy.gpu_j.value_or(0), joules, 1e-3);
      const MetricProfile& profile = aggregation.profile.metrics.at("gpu_power");
      EXPECT_EQ(profile.rows.at(0).values, std::ssize(values));
      EXPECT_NEAR(profile.rows.at(0).coverage, 1, 1e-9);
      EXPECT_NEAR(mean_of(profile.rows.at(0).cells), joules / (count - 1), 1e-2);
      EXPECT_EQ(std::ranges::max(profile.most), 100);
    }
  }
}

TEST_F(TimeWeighting, AGapIsNotFilledWithWhatOthersDrewInTheOwnersPause) {
  MadeUpSeries series;
  for (int at = 0; at <= 100; ++at) {
    if (at < 10 || at > 20) series.add(kFirstReading + 1s * at, at > 45 && at < 85 ? 600 : 100);
  }
  SampleSet samples;
  samples.nodes["n1"] = series.node();
  AggregateOptions options;
  options.guard.events = {{kFirstReading + 40s, GuardEventKind::user_pause},
                          {kFirstReading + 90s, GuardEventKind::user_resume}};
  const Job job{.nodes = {"n1"}, .span = series.span()};
  EXPECT_NEAR(aggregate(samples, job, options).figures.energy.gpu_j.value_or(0), 100 * 50, 1e-6);
}

TEST_F(TimeWeighting, AMedianDoesNotFavourTheDensePart) {
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    SCOPED_TRACE(seed);
    const MadeUpSeries series = two_steps();
    ASSERT_GE(plain_median(series.levels), 80);
    const auto bucket = seed % 3 == 0 ? std::optional<Duration>(150ms) : std::nullopt;
    const JobReport report = series.report(series.span(), bucket);
    EXPECT_LE(of_gauge(report).median_avg, 20 + 1e-9);
    EXPECT_LE(of_counter(report).median_avg, 20 + 1e-4);
  }
}

// A file has the readings around the job too, and a worker only the nearest.
TEST_F(TimeWeighting, ReadingsAroundTheJobChangeNoFigure) {
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    SCOPED_TRACE(seed);
    const MadeUpSeries all = seed % 2 == 0 ? two_steps() : one_step(30, 30);
    const int first = between(1, static_cast<int>(all.times.size()) - 6);
    const int last = between(first + 3, static_cast<int>(all.times.size()) - 2);
    const Span job{all.times[first] - (all.times[first] - all.times[first - 1]) / between(2, 9),
                   all.times[last] + (all.times[last + 1] - all.times[last]) / between(2, 9)};
    MadeUpSeries nearest;
    for (int at = first - 1; at <= last + 1; ++at) nearest.add(all.times[at], all.levels[at]);
    const JobReport expected = all.report(job);
    const JobReport found = nearest.report(job);
    EXPECT_EQ(found.metrics, expected.metrics);
    EXPECT_EQ(found.energy, expected.energy);
    EXPECT_EQ(found.plots, expected.plots);
  }
}

}  // namespace
}  // namespace jobwarden
