#include "model/spool/kept_figures.hpp"

#include <gtest/gtest.h>

#include <random>

#include "analysis/aggregate/aggregate.hpp"
#include "analysis/findings/findings.hpp"
#include "support/sysroot.hpp"

namespace jobwarden {
namespace {

using namespace std::chrono_literals;

/// Every metric on eight cards, sockets or CPUs, as noisy as can be.
JobReport largest_report(const Job& job) {
  std::mt19937 random(1);
  SampleSet samples;
  for (const Metric& metric : Catalogue::built_in().metrics()) {
    if (metric.name == "ipc") continue;
    for (int id = 0; id < 8; ++id) {
      auto& readings = samples.nodes["n1"].gauges[metric.name][std::to_string(id)].readings;
      for (Time time = job.span.start; time <= job.span.end; time += 20s)
        readings.push_back({time, static_cast<double>(random() % 100'000) / 1000});
    }
  }
  samples.warnings = {"a warning"};
  JobReport report =
      judge(aggregate(samples, job, {.base_power_w = 1, .base_power_is_stated = true}),
            {.peaks = {100, 200}});
  return report;
}

using KeptFigures = SysrootTest;

TEST_F(KeptFigures, AReportComesBackWholeFromTheRoomReservedForIt) {
  const Time start(1'767'607'200s);
  const Job header{.id = "7", .nodes = {"n1"}, .span = {start, start}};
  Job ended = header;
  ended.span.end += 1h;
  ended.state = JobState::failed;
  ended.exit_code = 3;
  const JobReport report = largest_report(ended);
  ASSERT_FALSE(report.findings.empty());

  std::filesystem::create_directories(root);
  const Path spool = root / "7.spool";
  const FiguresFile file(spool);
  const auto reserved = std::filesystem::file_size(figures_of(spool));
  EXPECT_EQ(kept_figures(spool, header), std::nullopt);
  file.write(report);
  EXPECT_EQ(kept_figures(spool, header), report);
  EXPECT_EQ(std::filesystem::file_size(figures_of(spool)), reserved);
}

}  // namespace
}  // namespace jobwarden
