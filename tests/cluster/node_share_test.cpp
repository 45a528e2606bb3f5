#include "cluster/worker/node_share.hpp"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "analysis/aggregate/aggregate.hpp"
#include "cluster/scheduler/cgroup_names.hpp"
#include "cluster/scheduler/gpu_count.hpp"
#include "cluster/worker/node_readings.hpp"
#include "model/job/pauses.hpp"

namespace jobwarden {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

constexpr Time kOpening(1'767'607'200s);
constexpr Span kHour{kOpening, kOpening + 1h};

Tenant tenant_with(std::optional<int> count, std::set<int> cpuset = {}, Span span = kHour) {
  Tenant tenant{{"n1", count}, span};
  if (!cpuset.empty()) tenant.cpusets.push_back(std::move(cpuset));
  return tenant;
}

std::optional<double> share_of_four(Tenant job, std::vector<Tenant> others = {}) {
  const JobShare share = decide_share({std::move(job), std::move(others), 4});
  return share.is_known ? std::optional(share.charged.mean_or(-1)) : std::nullopt;
}

TEST(NodeShare, ACpusetOfTheWholeNodeYieldsToTheSchedulersCount) {
  EXPECT_EQ(share_of_four(tenant_with(1, {0, 1, 2, 3})), 0.25);
  EXPECT_EQ(share_of_four(tenant_with(3, {0, 1, 2, 3})), 0.75);
  EXPECT_EQ(share_of_four(tenant_with(std::nullopt, {0, 1, 2, 3})), 1);
  EXPECT_EQ(share_of_four(tenant_with(1, {0, 1})), 0.5);
}

TEST(NodeShare, HalfTheCpusAreEveryCoreUnlessTheSchedulerCountsThreads) {
  EXPECT_EQ(share_of_four(tenant_with(2)), 1);
  EXPECT_TRUE(decide_share({tenant_with(2), {}, 4}).count_is_of_cores);
  EXPECT_FALSE(decide_share({tenant_with(4), {}, 4}).count_is_of_cores);
  EXPECT_EQ(decide_share({tenant_with(2), {}, 4, true}).charged.mean_or(-1), 0.5);
  EXPECT_EQ(share_of_four(tenant_with(2), {tenant_with(1)}), 0.5);
}

TEST(NodeShare, JobsOnTheSameCpusDivideThemWhileBothAreThere) {
  EXPECT_EQ(share_of_four(tenant_with(2, {0, 1}), {tenant_with(2, {0, 1})}), 0.25);
  EXPECT_EQ(share_of_four(tenant_with(4), {tenant_with(4, {}, {kOpening, kOpening + 30min})}),
            0.75);
}

TEST(NodeShare, IsUnknownWithoutEitherCount) {
  EXPECT_EQ(share_of_four(tenant_with(std::nullopt)), 1);
  EXPECT_EQ(share_of_four(tenant_with(std::nullopt), {tenant_with(1)}), std::nullopt);
  EXPECT_EQ(share_of_four(tenant_with(1), {tenant_with(std::nullopt)}), 0.25);
  EXPECT_FALSE(decide_share({tenant_with(1)}).is_known);
}

TEST(NodeShare, SlurmNumbersTheCardsAndTheirInstances) {
  const auto with_positions = [](std::vector<std::string> named, std::vector<std::string> places) {
    return decide_share({.job = {{"n1", 1, std::move(named), true}, kHour},
                         .node_cpus = 4,
                         .gpu_places = std::move(places),
                         .gpus = {"1", "2"}});
  };
  EXPECT_THAT(with_positions({"1"}, {}).gpus, testing::Optional(ElementsAre("2")));
  const JobShare instance = with_positions({"2"}, {"1", "1", "2", "2"});
  EXPECT_THAT(instance.gpus, testing::Optional(ElementsAre("2")));
  EXPECT_EQ(instance.gpus_charged.at("2").mean_or(-1), 0.5);
  EXPECT_THAT(with_positions({"0"}, {"", ""}).why_no_gpu, testing::HasSubstr("--gpu-order"));
  EXPECT_THAT(with_positions({"0", "1"}, {"", ""}).gpus, testing::Optional(ElementsAre("1", "2")));
}

TEST(CgroupNames, IncludeThoseOfPbsUnderVersion2) {
  EXPECT_THAT(cgroup_names({.scheduler_id = "9025"}), ElementsAre("9025"));
  EXPECT_THAT(cgroup_names({.scheduler_id = "9025.server"}),
              ElementsAre("9025.server", "9025", "9025.1"));
  EXPECT_THAT(cgroup_names({.scheduler_id = "9025[1].server"}),
              ElementsAre("9025[1].server", "9025[1]", "9025.2"));
}

TEST(GpusInTres, CountsTypedGpusOnce) {
  EXPECT_EQ(gpus_in_tres("billing=8,cpu=8,gres/gpu=2,mem=4G,node=1"), 2);
  EXPECT_EQ(gpus_in_tres("gres/gpu:a100=2,gres/gpu:v100=1,gres/gpu=3"), 3);
  EXPECT_EQ(gpus_in_tres("gres/gpu:a100=2,gres/gpu:v100=1"), 3);
  EXPECT_EQ(gpus_in_tres("cpu=8,gres/gpumem=80,gres/gpuutil=100"), std::nullopt);
}

int number_below(int limit) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, limit));
}

/// Two GPUs, and power that leaps about from minute to minute.
struct RandomNode {
  static constexpr int kMinutes = 8;

  int cpus = 1 + number_below(10);
  SampleLayout layout{.names = {"energy_uj", "gpu_power", "gpu_power"},
                      .ids = {"0", "0", "1"},
                      .ranges = {0},
                      .node_cpus = cpus};
  std::vector<SampleRow> rows;

  RandomNode() {
    if (number_below(2) == 0) layout.gpu_places = {"0", "0", "1"};
    std::int64_t microjoules = 0;
    const double gpu_watts = 50 + number_below(300);
    for (int minute = -1; minute <= kMinutes + 1; ++minute) {
      microjoules += (1 + number_below(500)) * std::int64_t{60'000'000};
      rows.push_back({.time = kOpening + minute * 1min,
                      .monotonic = (minute + 9) * 1min,
                      .step = 1min,
                      .layout = &layout,
                      .counts = {microjoules},
                      .levels = {gpu_watts, 1.0 + number_below(400)}});
    }
  }

  /// Many begin within seconds of another's end.
  Tenant random_tenant() const {
    const auto moment = [] {
      return kOpening + number_below(kMinutes) * 1min + number_below(4) * 2s;
    };
    const auto [start, end] = std::minmax({moment(), moment()});
    Tenant tenant{{"n1"}, {start, end}};
    if (number_below(4) > 0) tenant.grant.cpu_count = 1 + number_below(cpus);
    if (number_below(2) > 0) {
      auto& cpuset = tenant.cpusets.emplace_back();
      for (int draws = 1 + number_below(3 * cpus); draws > 0; --draws)
        cpuset.insert(number_below(cpus));
    }
    if (number_below(2) > 0) tenant.grant.gpus = {std::to_string(number_below(3))};
    tenant.grant.gpus_by_position = number_below(2) > 0;
    return tenant;
  }

  /// As a worker makes it.
  JobReport report_on(const Tenant& job, const std::vector<Tenant>& all) const {
    NodeEvidence evidence{.job = job};
    for (const Tenant& other : all) {
      if (&other != &job && other.span.overlap(job.span) > 0s) evidence.others.push_back(other);
    }
    add_evidence(rows, evidence);
    const JobShare share = decide_share(evidence);
    InputFacts facts;
    const NodeSamples node = to_node_samples(rows, job.span, share, facts);
    Aggregator aggregator(facts, {.nodes = {"n1"}, .span = job.span}, {});
    aggregator.add("n1", node);
    return std::move(aggregator).finish().figures;
  }
};

struct Charges {
  double hours = 0;
  double cpu_j = 0;
  double base_j = 0;
  double gpu_j = 0;

  void add(const JobReport& report) {
    hours += report.node_hours().value_or(0);
    cpu_j += report.energy.cpu_j.value_or(0);
    base_j += report.energy.base_j;
    gpu_j += report.energy.gpu_j.value_or(0);
  }
};

TEST(NodeShare, ANodesHoursAndJoulesSummedOverItsJobsNeverExceedWhatItHad) {
  const auto property = [] {
    const RandomNode node;
    std::vector<Tenant> tenants(1 + number_below(5));
    for (Tenant& tenant : tenants) tenant = node.random_tenant();
    Charges charged;
    std::vector<Span> spans;
    for (const Tenant& tenant : tenants) {
      charged.add(node.report_on(tenant, tenants));
      spans.push_back(tenant.span);
    }
    // What one job would be charged that had the node to itself whenever any of them ran.
    Charges had;
    for (const Span& span : join_spans(spans)) had.add(node.report_on({{"n1"}, span}, {}));
    for (const auto figure : {&Charges::hours, &Charges::cpu_j, &Charges::base_j, &Charges::gpu_j})
      RC_ASSERT((charged.*figure) <= (had.*figure) * (1 + 1e-9));
  };
  // Each case aggregates several jobs, so there are fewer than of the other properties.
  const auto result =
      rc::detail::checkTestable(property, rc::detail::TestMetadata(),
                                rc::detail::TestParams{.seed = 20260105, .maxSuccess = 500});
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << message.str();
}

}  // namespace
}  // namespace jobwarden
