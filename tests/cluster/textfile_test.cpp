#include "cluster/agent/textfile.hpp"

#include <gmock/gmock.h>

#include "support/sysroot.hpp"

namespace jobwarden {
namespace {

using testing::HasSubstr;
using testing::Not;

class AgentTextfile : public SysrootTest {
 protected:
  /// CPU N retires N + 1 instructions in each cycle. Each job is its id and its CPUs.
  static std::vector<NodeRound> rounds_at(std::uint64_t minute,
                                          const std::map<std::string, std::string>& jobs) {
    Round round{.monotonic = std::chrono::minutes(minute), .step = std::chrono::minutes(1)};
    std::vector<NodeRound> rounds{{.node_cpus = 4, .round = round}};
    for (std::uint64_t cpu = 0; cpu < 4; ++cpu) {
      const std::string id = fmt::format("0/{}", cpu);
      rounds[0].round.add_counter("cycles", id, 1000 * minute);
      rounds[0].round.add_counter("instructions", id, 1000 * minute * (cpu + 1));
      rounds[0].round.add_counter("flop_count", id, 60'000'000 * minute);
    }
    rounds[0].round.add_counter("dram_lines", "1/0", 60 * minute);
    round.add_counter("job_cpu_us", "", 90'000'000 * minute);
    for (const auto& [id, cpus] : jobs)
      rounds.push_back({.node_cpus = 4, .scheduler_id = id, .job_cpus = cpus, .round = round});
    return rounds;
  }

  std::string text_after(const std::vector<std::vector<NodeRound>>& samples) {
    std::filesystem::create_directories(root);
    Textfile file({root, &Catalogue::built_in()}, HostSpool(root / "spool"), nullptr);
    for (const auto& rounds : samples) file.update(rounds);
    return or_throw(read_file(root / "jobwarden.prom"));
  }
};

TEST_F(AgentTextfile, AJobHasTheFiguresOfItsOwnCpus) {
  const std::map<std::string, std::string> jobs{{"7", "2-3"}, {"8", "0-3"}};
  const std::string text = text_after({rounds_at(1, jobs), rounds_at(2, jobs)});
  for (const char* line : {"\njobwarden_ipc 2.5\n", "\njobwarden_job_ipc{jobid=\"7\"} 3.5\n",
                           "\njobwarden_job_flops_per_second{jobid=\"7\"} 2000000\n",
                           "\njobwarden_job_cpu_cores{jobid=\"8\"} 1.5\n",
                           "\njobwarden_mem_bandwidth_bytes_per_second{socket=\"1\"} 64\n"})
    EXPECT_THAT(text, HasSubstr(line));
  EXPECT_THAT(text, Not(HasSubstr("job_ipc{jobid=\"8\"}"))) << "it is not confined, nor alone";
}

TEST_F(AgentTextfile, NoRateSpansAReopeningOfTheCounters) {
  auto reopened = rounds_at(2, {});
  reopened[0].opening = 1;
  EXPECT_THAT(text_after({rounds_at(1, {}), reopened}), Not(HasSubstr("ipc")));
}

}  // namespace
}  // namespace jobwarden
