// Each short cut of the aggregation beside the long way.

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "analysis/aggregate/aggregate.hpp"
#include "analysis/aggregate/reduce.hpp"
#include "analysis/report/json.hpp"
#include "model/samples/chain.hpp"
#include "model/samples/formula.hpp"

namespace jobwarden {
namespace {

TEST(QuickAggregation, AChainGivesWhatMuparserDoes) {
  for (const std::string text :
       {"a / b", "100 * a / b", "a / 1e6 / t + base_power_w", "a - b - 2", "a * b + t", "a + b * 2",
        "a - b / t", "-a + b", "a * 1e-3", "a ^ 2 / b", "max(a, b)"}) {
    Formula formula(text, 220);
    Formula bracketed("(" + text + ")", 220);
    const std::array amounts{12.0, 5.0};
    const auto used = std::span(amounts).first(formula.inputs().size());
    EXPECT_DOUBLE_EQ(formula.evaluate(used, 3).value_or(0), bracketed.evaluate(used, 3).value_or(1))
        << text;
  }
}

TEST(QuickAggregation, EveryBuiltInFormulaIsAChain) {
  for (const Metric& metric : Catalogue::built_in().metrics()) {
    for (const auto& text : metric.formulas)
      EXPECT_TRUE(Chain::parse(text, Formula(text, 0).inputs(), 0)) << text;
  }
}

TEST(QuickAggregation, TheMedianIsThatOfTheSortedValues) {
  std::mt19937 random(1);
  for (std::size_t size = 1; size < 400; ++size) {
    std::vector<double> values(size);
    for (double& value : values) value = static_cast<double>(random() % (size % 3 == 0 ? 4 : 1000));
    if (size % 5 == 0) std::ranges::sort(values);
    const double median = reduce_over_time(values).median;
    std::ranges::sort(values);
    ASSERT_EQ(median, (values[(size - 1) / 2] + values[size / 2]) / 2) << size;
  }
}

/// Nodes before `first_with_ids`, and every fifth, have only totals.
std::pair<SampleSet, Job> job_of_mixed_nodes(int first_with_ids) {
  std::mt19937 random(2);
  SampleSet samples;
  Job job{.span = {Time(std::chrono::hours(1)), Time(std::chrono::hours(2))}};
  for (int number = 0; number < 20; ++number) {
    NodeSamples& node = samples.nodes[job.nodes.emplace_back(fmt::format("n{}", number))];
    const bool has_ids = number >= first_with_ids && number % 5 != 4;
    std::uint64_t count = 0;
    for (Time time = job.span.start; time <= job.span.end; time += std::chrono::minutes(5)) {
      for (const char* name : {"instructions", "cycles", "dram_lines"}) {
        for (const char* id : has_ids ? std::vector{"0/0", "0/1", "1/2"} : std::vector{""})
          node.counters[name][id].readings.push_back({time, count += random()});
      }
      node.gauges[fmt::format("own_{}", number % 3)][""].readings.push_back({time, random()});
    }
  }
  return {samples, job};
}

TEST(QuickAggregation, ThreadsChangeNoFigure) {
  for (const int first_with_ids : {0, 7, 20}) {
    const auto [samples, job] = job_of_mixed_nodes(first_with_ids);
    const AggregateOptions options{.threads = 4};
    Aggregator one_by_one(samples, job, options);
    for (const auto& name : job.nodes) one_by_one.add(name, samples.nodes.at(name));
    const Aggregation expected = std::move(one_by_one).finish();
    const Aggregation found = aggregate(samples, job, options);
    EXPECT_EQ(to_json(found.figures), to_json(expected.figures));
    EXPECT_EQ(found.profile, expected.profile);
  }
}

TEST(QuickAggregation, SteadyCountersGiveWhatTheCarefulPathDoes) {
  auto [samples, job] = job_of_mixed_nodes(0);
  const std::string steady = to_json(aggregate(samples, job, {}).figures);
  // A restart before the job changes nothing but the path.
  for (auto& [name, node] : samples.nodes) node.restarts = {Time()};
  EXPECT_EQ(to_json(aggregate(samples, job, {}).figures), steady);
}

}  // namespace
}  // namespace jobwarden
