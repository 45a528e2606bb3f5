#include <gmock/gmock.h>

#include "cluster/scheduler/logs.hpp"
#include "support/sysroot.hpp"

namespace jobwarden {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::ThrowsMessage;

class SchedulerLogs : public SysrootTest {
 protected:
  std::vector<JobNotice> read(const std::string& text) const {
    std::filesystem::create_directories(root);
    std::ofstream(root / "log") << text << "\n";
    Input input(root / "log");
    return (looks_like_pbs_log(text) ? read_pbs_log(input) : read_sacct(input, {}, TimeZone::utc()))
        .notices;
  }

  JobNotice read_end(const std::string& attributes) const {
    return read("01/05/2026 11:00:00;E;801.head;start=1767607200 end=1767610800 " + attributes)
        .at(0);
  }

  void expect_refusal(const std::string& text, const std::string& words) const {
    EXPECT_THAT([&] { read(text); }, ThrowsMessage<Failure>(HasSubstr(words)));
  }
};

TEST_F(SchedulerLogs, ABarInFreeTextNeverShiftsTheUser) {
  const std::string times = "1767607200|1767610800|n1";
  expect_refusal(
      "JobID|JobName|User|Constraints|Start|End|NodeList\n7|sweep|osvald|a40|a100|" + times,
      "log:2: '7|sweep|osvald|a40|a100|1767607200|1767610800|n1' is ambiguous");
  EXPECT_THAT(
      read("JobID|JobName|User|Start|End|NodeList|Constraints\n7|a|b|osvald|" + times + "|x|y"),
      ElementsAre(AllOf(Field(&JobNotice::user, "osvald"), Field(&JobNotice::name, "a|b"),
                        Field(&JobNotice::nodes, "n1"))));
  EXPECT_THAT(
      read("JobID|User|Start|End|NodeList|JobName|Comment\n7|osvald|" + times + "|a|b|c"),
      ElementsAre(AllOf(Field(&JobNotice::user, "osvald"), Field(&JobNotice::name, std::nullopt))));
}

TEST_F(SchedulerLogs, NameTheCause) {
  const auto in_sacct = [&](const std::string& ending) {
    return read("JobID|Start|End|NodeList|State|ExitCode\n7|1767607200|1767610800|n1|" + ending)
        .at(0);
  };
  EXPECT_EQ(in_sacct("OUT_OF_MEMORY|0:125").fate.cause, plain_cause(CauseKind::out_of_memory));
  EXPECT_EQ(in_sacct("OUT_OF_MEMORY|0:125").exit_code, std::nullopt);
  EXPECT_EQ(in_sacct("TIMEOUT|0:0").fate.cause, plain_cause(CauseKind::time_limit));
  EXPECT_EQ(in_sacct("PREEMPTED|0:0").fate.cause, plain_cause(CauseKind::preempted));
  EXPECT_EQ(in_sacct("NODE_FAIL|1:0").fate.cause, plain_cause(CauseKind::node_failure));
  EXPECT_EQ(in_sacct("FAILED|253:0").fate.cause, std::nullopt);
  EXPECT_EQ(read_end("exec_host=n1/0 Exit_status=-27").fate.cause,
            plain_cause(CauseKind::out_of_memory));
  EXPECT_EQ(read_end("exec_host=n1/0 Exit_status=-29").fate.cause,
            plain_cause(CauseKind::time_limit));
  EXPECT_EQ(read_end("exec_host=n1/0 owner=a@b Exit_status=-11").fate.cause,
            plain_cause(CauseKind::time_limit));
}

TEST_F(SchedulerLogs, ASpreadsheetsDayNumbersAreRefused) {
  expect_refusal("JobID|Start|End|NodeList\n7|46027.4375|46027.5|n1",
                 "log:2: the time '46027.4375'");
  expect_refusal("JobID|Start|End|NodeList\n7|46027,4375|Unknown|n1", "day number");
}

TEST_F(SchedulerLogs, TorqueListsCoresAndPbsCountsThem) {
  EXPECT_EQ(read_end("exec_host=a/0-7+b/0-1,4,6-7+c/4+c/5").cpus_per_node, "8,5,2");
  EXPECT_EQ(read_end("exec_host=a/0*16+a/1*16+b/3").cpus_per_node, "32,1");
}

TEST_F(SchedulerLogs, TorqueAndPbsGiveTheSameNumbersOtherMeanings) {
  const std::string torque = "owner=u@login exec_host=a/0 Exit_status=";
  EXPECT_EQ(read_end(torque + "-11").state, JobState::timeout);
  EXPECT_EQ(read_end(torque + "-12").state, JobState::failed);
  EXPECT_EQ(read_end(torque + "-13").state, JobState::interrupted);
  EXPECT_EQ(read_end(torque + "2").exit_code, 2);
  EXPECT_EQ(read_end("exec_host=a/0 exec_vnode=(a:ncpus=1) Exit_status=-11").state,
            JobState::interrupted);
}

TEST_F(SchedulerLogs, PbsHostsAreNamedAsTheirAgentsNameThem) {
  EXPECT_EQ(read_end("exec_host=a.site.example/0*8+b.site.example/0*8").nodes, "a,b");
  EXPECT_EQ(read_end("exec_host=a.east/0+a.west/0").nodes, "a.east,a.west");
  EXPECT_EQ(read_end("exec_host=10.0.0.1/0").nodes, "10.0.0.1");
}

}  // namespace
}  // namespace jobwarden
