#include "analysis/findings/findings.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <functional>
#include <span>

#include "analysis/aggregate/aggregate.hpp"

namespace jobwarden {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

/// A value for each share of the job's time, from 0 to 1.
using Course = std::function<double(double)>;

Course dip(double usual, double from, double to, double during) {
  return [=](double when) { return when >= from && when < to ? during : usual; };
}

/// A made-up job.
struct Scene {
  Time at(double when) const { return Time(from_seconds(1e6 + when * seconds)); }

  void put(const std::string& node, const char* metric, const char* id, const Course& course) {
    auto& readings = samples.nodes[node].gauges[metric][id].readings;
    for (int step = 0; step <= steps; ++step)
      readings.push_back({at(1.0 * step / steps), course(1.0 * step / steps)});
  }
  void put(const std::string& node, const char* metric, const char* id, double value) {
    put(node, metric, id, [value](double) { return value; });
  }
  void cpu_use(const std::vector<double>& percent_by_node) {
    for (int node = 0; const double percent : percent_by_node)
      put(fmt::format("n{}", ++node), "cpu_usage_user", "", percent);
  }
  void pause(double from, double to) {
    guard.active = true;
    guard.events.push_back({at(from), GuardEventKind::pause, 91});
    guard.events.push_back({at(to), GuardEventKind::resume, 79});
    ++guard.total_pause_events;
    guard.total_paused += at(to) - at(from);
  }

  JobReport report() const {
    Job job{.span = {at(0), at(1)}};
    for (const auto& [name, node] : samples.nodes) job.nodes.push_back(name);
    JobReport made =
        judge(aggregate(samples, job, {.guard = guard}), {.peaks = {.memory_gb_s = 100}});
    return made;
  }
  std::vector<std::string> rules() const {
    std::vector<std::string> names;
    for (const Finding& finding : report().findings) names.push_back(finding.rule);
    return names;
  }

  double seconds = 3600;
  int steps = 120;
  SampleSet samples;
  GuardHistory guard;
};

struct RuleCase {
  std::string rule;
  double fires;
  double near_miss;
  std::string says;  // Part of the message.
  void (*build)(Scene&, double);
  bool is_of_the_guard = false;
};

std::vector<RuleCase> cases_of_use() {
  return {{"idle_gpu", 0.9, 1.1, "1 of 2 GPUs stood idle (GPU 1)",
           [](Scene& job, double percent) {
             job.put("n1", "gpu_utilization", "0", 90);
             job.put("n1", "gpu_utilization", "1", percent);
           }},
          {"low_gpu_use", 29, 31, "averaged 29 %",
           [](Scene& job, double percent) { job.put("n1", "gpu_utilization", "0", percent); }},
          {"idle_nodes", 1.9, 2.1, "1 of 3 nodes stood nearly idle (n3)",
           [](Scene& job, double percent) { job.cpu_use({95, 95, percent}); }},
          {"low_cpu_use", 29, 31, "29 % of the time",
           [](Scene& job, double percent) { job.cpu_use({percent, percent}); }},
          {"serial_code", 1, 1.6, "1 of 4",
           [](Scene& job, double busy) {
             job.cpu_use({100 * busy / 4});
             job.samples.nodes["n1"].cpus = 4;
           }},
          {"straggler", 74, 76, "n2 was 74 % against 100 % on a typical node, or 26 % less",
           [](Scene& job, double percent) { job.cpu_use({100, percent, 100, 100}); }},
          {"imbalance", 76, 74, "n3 was 76 % against 50 % on a typical node, or 52 % more",
           [](Scene& job, double percent) { job.cpu_use({50, 50, percent, 50}); }},
          {"stall", 0.12, 0.09, "fell from 90 to 1 %",
           [](Scene& job, double length) {
             job.put("n1", "cpu_usage_user", "", dip(90, 0.5, 0.5 + length, 1));
           }},
          {"high_system_time", 21, 19, "21 % of their time in the kernel",
           [](Scene& job, double percent) {
             job.cpu_use({60});
             job.put("n1", "cpu_usage_system", "", percent);
           }}};
}

std::vector<RuleCase> cases_of_memory_and_heat() {
  return {{"memory_nearly_exhausted", 4, 6, "96 of 100 GB",
           [](Scene& job, double least_gb) {
             job.put("n1", "mem_total", "", 100e9);
             job.put("n1", "mem_available", "", dip(50e9, 0.5, 0.505, least_gb * 1e9));
           }},
          {"memory_growth", 4, 3, "by 4",
           [](Scene& job, double gb) {
             job.put("n1", "mem_total", "", 100e9);
             job.put("n1", "mem_available", "",
                     [gb](double when) { return (90 - gb * when) * 1e9; });
           }},
          {"memory_bound", 36, 34, "72 GB/s",
           [](Scene& job, double gb_per_s) {
             for (const char* socket : {"0", "1"})
               job.put("n1", "mem_bandwidth", socket, gb_per_s * 1e9);
           }},
          {"thermal_throttling", 6, 4, "Heat slowed GPU 1 for 6 % of the time.",
           [](Scene& job, double percent) {
             job.put("n1", "gpu_thermal_throttle", "0", 0);
             job.put("n1", "gpu_thermal_throttle", "1", percent);
           }},
          {"hot_gpu", 83, 81, "GPU 2 averaged 83 °C at 300 W, 13 °C more",
           [](Scene& job, double celsius) {
             for (const char* gpu : {"0", "1", "2"}) {
               job.put("n1", "gpu_power", gpu, 300);
               job.put("n1", "gpu_temperature", gpu, *gpu == '2' ? celsius : 70);
             }
           }},
          {"time_lost_to_pauses", 0.11, 0.09, "6 min 36 s, 11 %",
           [](Scene& job, double length) { job.pause(0.5, 0.5 + length); }, true},
          {"unacknowledged_kill", 1, 0, "once with no checkpoint",
           [](Scene& job, double kills) {
             job.pause(0.5, 0.51);
             job.guard.unacknowledged_kills = static_cast<int>(kills);
           },
           true}};
}

std::vector<RuleCase> cases_of_gpus() {
  return {
      {"gpu_fault", 79, 63, "GPU 1 had Xid 79 (it fell off the bus). The card is to blame",
       [](Scene& job, double xid) {
         job.cpu_use({90});
         if (const auto fault = GpuFault::of_xid(static_cast<unsigned>(xid)))
           job.guard.events.push_back({.time = job.at(0.5),
                                       .kind = GuardEventKind::gpu_fault,
                                       .gpu = "1",
                                       .fault = fault});
       },
       true},
      {"shallow_gpu_use", 19, 21, "ran 100 % of the time on the GPU in use, but only 19 %",
       [](Scene& job, double percent) {
         job.put("n1", "gpu_utilization", "0", 100);
         job.put("n1", "gpu_sm_activity", "0", percent);
       }},
      {"tensor_cores_unused", 0.9, 1.1, "80 % at work, but the tensor cores at most 0.90 %",
       [](Scene& job, double percent) {
         job.put("n1", "gpu_utilization", "0", 100);
         job.put("n1", "gpu_sm_activity", "0", 80);
         job.put("n1", "gpu_tensor_activity", "0", percent);
       }},
      {"data_loader_starved", 86, 84, "worked 40 % of the time while the job's CPUs were 86 % busy",
       [](Scene& job, double percent) {
         job.put("n1", "gpu_utilization", "0", 40);
         job.cpu_use({percent});
       }},
      {"gpu_memory_unused", 15, 17, "15 of a GPU's 80 GB",
       [](Scene& job, double peak_gb) {
         job.put("n1", "gpu_utilization", "0", 90);
         job.put("n1", "gpu_memory_used", "0", dip(2e9, 0.5, 0.501, peak_gb * 1e9));
         job.put("n1", "gpu_memory_total", "0", 80e9);
       }},
      {"power_limited", 0.55, 0.45, "The power limit of 250 W slowed GPU 0",
       [](Scene& job, double share) {
         job.put("n1", "gpu_utilization", "0", 100);
         job.put("n1", "gpu_power_limit", "0", 250);
         job.put("n1", "gpu_power_throttle", "0", dip(0, 0, share, 100));
       }}};
}

std::vector<RuleCase> rule_cases() {
  auto cases = cases_of_use();
  std::ranges::move(cases_of_memory_and_heat(), std::back_inserter(cases));
  std::ranges::move(cases_of_gpus(), std::back_inserter(cases));
  return cases;
}

class EachRule : public testing::TestWithParam<std::size_t> {
 protected:
  Scene scene(double value, double seconds = 3600) const {
    Scene made{seconds};
    one.build(made, value);
    return made;
  }
  /// What the guard did is the job's own, and needs no readings.
  std::vector<std::string> without_readings() const {
    return one.is_of_the_guard ? std::vector{one.rule} : std::vector<std::string>();
  }

  const RuleCase one = rule_cases().at(GetParam());
};

INSTANTIATE_TEST_SUITE_P(Findings, EachRule, testing::Range<std::size_t>(0, rule_cases().size()),
                         [](const auto& test) { return rule_cases().at(test.param).rule; });

TEST(Findings, DoublePrecisionWorkIsNotToldToUseTensorCores) {
  Scene job;
  job.put("n1", "gpu_utilization", "0", 100);
  job.put("n1", "gpu_sm_activity", "0", 80);
  job.put("n1", "gpu_tensor_activity", "0", 0);
  job.put("n1", "gpu_fp64_activity", "0", 6);
  EXPECT_THAT(job.rules(), IsEmpty());
}

TEST(Findings, EveryRuleHasACase) {
  for (const Rule& rule : Rules::built_in().list) {
    // These judge short jobs too, and have their cases in test_right_sizing.py.
    if (rule.examine.ends_with("_request")) continue;
    EXPECT_EQ(std::ranges::count(rule_cases(), rule.name, &RuleCase::rule), 1) << rule.name;
  }
}

TEST_P(EachRule, FiresAloneWithItsNumbersAndAnAction) {
  ASSERT_THAT(scene(one.fires).rules(), ElementsAre(one.rule));
  const Finding finding = scene(one.fires).report().findings.front();
  EXPECT_THAT(finding.message, testing::HasSubstr(one.says));
  EXPECT_FALSE(finding.evidence.empty());
  EXPECT_FALSE(finding.action.empty());
  EXPECT_EQ((finding.message + finding.action).find_first_of("?{}"), std::string::npos);
}

TEST_P(EachRule, IsSilentOnANearMiss) {
  EXPECT_THAT(scene(one.near_miss).rules(), testing::Not(testing::Contains(one.rule)));
  EXPECT_GT(scene(one.near_miss).report().rules_checked, 0);
}

TEST_P(EachRule, IsSilentOnAShortJobUnlessWorkWasLost) {
  EXPECT_EQ(scene(one.fires, 290).rules().size(),
            one.rule == "unacknowledged_kill" || one.rule == "gpu_fault" ? 1 : 0);
}

TEST_P(EachRule, IsSilentWhereAThirdOfTheReadingsIsMissing) {
  Scene job = scene(one.fires);
  for (auto& [name, node] : job.samples.nodes) {
    for (auto& [metric, tracks] : node.gauges) {
      for (auto& [id, track] : tracks) {
        for (auto& reading : std::span(track.readings).subspan(5, 40)) reading.value.reset();
      }
    }
  }
  EXPECT_EQ(job.rules(), without_readings());
}

TEST_P(EachRule, IsSilentOnWhatHappensInAPause) {
  Scene job = scene(one.fires);
  job.guard = {};
  job.pause(0.02, 0.98);
  EXPECT_THAT(job.rules(), ElementsAre("time_lost_to_pauses"));
}

TEST_P(EachRule, IsSilentOnFiguresThatIncludeNeighbours) {
  Scene job = scene(one.fires);
  for (auto& [name, node] : job.samples.nodes) {
    node.share = 0.25;
    node.gpus_may_be_others = true;
  }
  EXPECT_EQ(job.rules(), without_readings());
  job = scene(one.fires);
  job.samples.shares_unknown = true;
  for (auto& [name, node] : job.samples.nodes) node.gpus_may_be_others = true;
  EXPECT_EQ(job.rules(), without_readings());
}

TEST(Findings, APauseAndTheRestartAfterItAreNotIdleness) {
  for (const char* metric : {"gpu_utilization", "cpu_usage_user"}) {
    Scene job;
    job.put("n1", metric, *metric == 'g' ? "0" : "", dip(90, 0.1, 0.86, 0));
    EXPECT_THAT(job.rules(), ElementsAre("stall"));
    job.pause(0.1, 0.85);
    EXPECT_THAT(job.rules(), ElementsAre("time_lost_to_pauses"));
    EXPECT_GT(job.report().rules_checked, 3);
  }
}

TEST(Findings, LowUseBetweenPausesIsFoundAndEfficiencyCountsThePauses) {
  Scene job;
  job.put("n1", "gpu_utilization", "0", dip(20, 0.25, 0.75, 0));
  job.pause(0.25, 0.75);
  ASSERT_THAT(job.rules(), ElementsAre("time_lost_to_pauses", "low_gpu_use"));
  EXPECT_NEAR(job.report().findings.back().evidence.at("gpu_percent"), 20, 1e-6);
  EXPECT_NEAR(job.report().efficiency.gpu_percent.value_or(0), 10, 0.1);
}

TEST(Findings, AJobThatPausesInEveryCellIsJudgedByTheTimeBetween) {
  Scene job{86'400, 8640};
  const auto in_pause = [](double when) {
    return when < 1 && std::fmod(when * 180 + 1e-9, 1) < 0.04;
  };
  job.put("n1", "gpu_utilization", "0", [&](double when) { return in_pause(when) ? 0 : 31; });
  job.put("n1", "gpu_thermal_throttle", "0", [&](double when) { return in_pause(when) ? 0 : 40; });
  for (int cell = 0; cell < 180; ++cell) job.pause(cell / 180.0, (cell + 0.04) / 180);
  ASSERT_THAT(job.rules(), ElementsAre("thermal_throttling"));
  EXPECT_NEAR(job.report().findings.front().evidence.at("throttled_percent"), 40, 1e-6);
}

TEST(Findings, AHangSoonAfterTheStartOfALongJobIsAStall) {
  Scene job{86'400, 1440};
  job.put("n1", "gpu_utilization", "0", dip(95, 1.0 / 48, 2, 0));
  EXPECT_THAT(job.rules(), ElementsAre("stall"));
}

TEST(Findings, OneGpuThatStopsIsNamed) {
  Scene job;
  for (const char* gpu : {"0", "1", "2"}) job.put("n1", "gpu_utilization", gpu, 95);
  job.put("n1", "gpu_utilization", "3", dip(95, 0.8, 2, 0));
  ASSERT_THAT(job.rules(), ElementsAre("stall"));
  EXPECT_THAT(job.report().findings.front().message, testing::HasSubstr("on GPU 3 fell from 95"));
}

TEST(Findings, EveryHotCardIsNamedTheHottestFirst) {
  Scene job;
  for (int gpu = 0; const double celsius : {60, 87, 60, 88, 60, 60}) {
    const std::string id = std::to_string(gpu++);
    job.put("n1", "gpu_power", id.c_str(), 300);
    job.put("n1", "gpu_temperature", id.c_str(), celsius);
  }
  ASSERT_THAT(job.rules(), ElementsAre("hot_gpu"));
  EXPECT_THAT(job.report().findings.front().where, ElementsAre("GPU 3", "GPU 1"));
}

TEST(Findings, MemoryCanRunOutAtTheJobsLimit) {
  for (const double gb : {15.5, 15.0}) {
    Scene job;
    job.put("n1", "mem_total", "", 256e9);
    job.put("n1", "mem_available", "", 200e9);
    job.put("n1", "job_memory", "", gb * 1e9);
    job.put("n1", "job_memory_limit", "", 16e9);
    EXPECT_EQ(std::ranges::count(job.rules(), "memory_nearly_exhausted"), gb > 15 ? 1 : 0);
  }
}

TEST(Findings, ASleepingJobIsNotGivenItsNeighboursWork) {
  Scene job;
  job.samples.nodes["n1"].cpus = 4;
  job.put("n1", "job_cpu_cores", "", 0);
  job.put("n1", "cpu_usage_user", "", 32);
  EXPECT_THAT(job.rules(), IsEmpty());
  EXPECT_EQ(job.report().efficiency.cpu_percent, std::nullopt);
}

TEST(Findings, BracesThatHoldNoNameStayAsTheyAre) {
  const auto value_of = [](const std::string& inner) {
    return is_one_name(inner) ? std::optional<std::string>("1") : std::nullopt;
  };
  EXPECT_EQ(with_placeholders("{a} ${b} {C} {} {d", value_of), "1 ${b} {C} {} {d");
}

TEST(Findings, AGpuThatTheGuardLeftIsNotIdle) {
  Scene job;
  job.put("n1", "gpu_utilization", "0", dip(90, 0.2, 2, 0));
  job.guard.events = {{job.at(0.2), GuardEventKind::critical, 96},
                      {job.at(0.2), GuardEventKind::switch_to_cpu, 96}};
  EXPECT_THAT(job.rules(), IsEmpty());
}

TEST(Findings, AGapIsNoStallAndASilentNodeIsNotIdle) {
  Scene job;
  job.cpu_use({90, 90, 90, 90, 90});
  for (auto& [name, node] : job.samples.nodes) {
    for (auto& reading : std::span(node.gauges["cpu_usage_user"][""].readings).subspan(50, 20))
      reading.value.reset();
  }
  job.samples.nodes["silent"];
  EXPECT_THAT(job.rules(), IsEmpty());
  EXPECT_GT(job.report().rules_checked, 3);
}

TEST(Findings, ASlowStartIsNoStallAndOneStepIsNoLeak) {
  Scene job;
  job.put("n1", "cpu_usage_user", "", dip(90, 0, 0.3, 1));
  job.put("n1", "job_memory", "", dip(40e9, 0, 0.5, 10e9));
  EXPECT_THAT(job.rules(), IsEmpty());
}

TEST(Findings, ACardThatDrawsMorePowerMayBeHotter) {
  Scene job;
  for (const char* gpu : {"0", "1", "2"}) {
    job.put("n1", "gpu_power", gpu, *gpu == '2' ? 350 : 300);
    job.put("n1", "gpu_temperature", gpu, *gpu == '2' ? 85 : 70);
  }
  EXPECT_THAT(job.rules(), IsEmpty());
}

TEST(Findings, OfSeveralThrottledCardsTheWorstComesFirst) {
  Scene job;
  job.put("n1", "gpu_thermal_throttle", "0", 10);
  job.put("n1", "gpu_thermal_throttle", "1", 40);
  ASSERT_THAT(job.rules(), ElementsAre("thermal_throttling"));
  EXPECT_EQ(job.report().findings.front().message,
            "Heat slowed GPU 1 for 40 % of the time, and also GPU 0.");
}

TEST(Findings, AGpuJobIsNotBlamedForItsIdleCpus) {
  Scene job;
  job.cpu_use({3, 1});
  for (const char* node : {"n1", "n2"}) job.put(node, "gpu_utilization", "0", 95);
  EXPECT_THAT(job.rules(), IsEmpty());
}

TEST(Findings, FlopsShowAStragglerWhoseCpusSpin) {
  Scene job;
  job.cpu_use({100, 100, 100});
  for (const std::string node : {"n1", "n2", "n3"})
    job.put(node, "flops", "0", node == "n2" ? 4e3 : 9e3);
  ASSERT_THAT(job.rules(), ElementsAre("straggler"));
  EXPECT_THAT(job.report().findings.front().where, ElementsAre("n2"));
}

TEST(Findings, BesideABusyNeighbourAJobIsJudgedByItsOwnProcesses) {
  const auto beside_neighbour = [](double own_cpus, double share) {
    Scene job;
    job.cpu_use({50});
    job.put("n1", "cpu_usage_system", "", 45);
    job.put("n1", "mem_total", "", 100e9);
    job.put("n1", "mem_available", "", [](double when) { return (60 - 59 * when) * 1e9; });
    job.put("n1", "job_memory", "", 5e9);
    job.put("n1", "job_cpu_cores", "", own_cpus);
    job.samples.nodes["n1"].share = share;
    job.samples.nodes["n1"].cpus = static_cast<int>(64 * share);
    return job.rules();
  };
  EXPECT_THAT(beside_neighbour(15, 0.25), IsEmpty());
  EXPECT_THAT(beside_neighbour(15, 1), IsEmpty());  // No scheduler divides the node.
  EXPECT_THAT(beside_neighbour(3, 0.25), ElementsAre("low_cpu_use"));
}

/// The job keeps 4 of an undivided node's 64 CPUs busy. Others use more for the first half.
Scene on_undivided_node(double others) {
  Scene job;
  job.samples.nodes["n1"].cpus = 64;
  job.put("n1", "job_cpu_cores", "", 4);
  job.put("n1", "cpu_usage_user", "", dip(100 * (4 + others) / 64, 0.5, 2, 100 * 4.0 / 64));
  return job;
}

TEST(Findings, ANeighbourThatLeavesAnUndividedNodeIsNoStall) {
  Scene job = on_undivided_node(60);
  EXPECT_THAT(job.rules(), IsEmpty());
  job.put("n1", "flops", "0", dip(900e3, 0.5, 2, 9e3));
  EXPECT_THAT(job.rules(), IsEmpty());

  Scene alone = on_undivided_node(0);
  alone.put("n1", "flops", "0", dip(900e3, 0.5, 2, 9e3));
  EXPECT_THAT(alone.rules(), ElementsAre("stall"));
}

TEST(Findings, ANeighboursTrafficDoesNotMakeAJobMemoryBound) {
  for (const double others : {0, 60}) {
    Scene job = on_undivided_node(others);
    job.put("n1", "mem_bandwidth", "0", 90e9);
    EXPECT_EQ(std::ranges::count(job.rules(), "memory_bound"), others == 0 ? 1 : 0);
  }
}

}  // namespace
}  // namespace jobwarden
