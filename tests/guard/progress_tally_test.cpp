#include "guard/supervisor/progress_tally.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

namespace jobwarden {
namespace {

Time written_at(double seconds) { return Time(from_seconds(1e6 + seconds)); }

void report_steps(ProgressTally& tally, int first, int last, int stride = 1) {
  for (int step = first; step <= last; step += stride)
    tally.read(fmt::format("step={}\n", step), written_at(0));
}

TEST(ProgressTally, AResumedJobHasDoneOnlyItsOwnSteps) {
  for (const int stride : {1, 100}) {
    ProgressTally tally;
    report_steps(tally, 5000 + stride, 6000, stride);
    EXPECT_EQ(tally.total().steps, (Count{6000, 1000}));
  }
}

TEST(ProgressTally, OneReportDoesNotSayHowManyWereDone) {
  ProgressTally tally;
  report_steps(tally, 500, 500);
  EXPECT_EQ(tally.total().steps, Count{500});
}

TEST(ProgressTally, StepsThatARelaunchRepeatsCountOnce) {
  ProgressTally tally;
  report_steps(tally, 1, 70);
  tally.note_launch();
  report_steps(tally, 1, 40);
  EXPECT_EQ(tally.total().steps, (Count{70, 70}));
  EXPECT_EQ(tally.steps().latest(), 40);
}

TEST(ProgressTally, ASecondTrainingAddsItsStepsAndARankThatLagsDoesNot) {
  ProgressTally tally;
  tally.read("step=1\nstep=2\nstep=1\nstep=2\n", written_at(0));
  report_steps(tally, 3, 50);
  report_steps(tally, 1, 30);
  EXPECT_EQ(tally.total().steps, (Count{50, 80}));
}

TEST(ProgressTally, ACountOfAnEpochsBatchesBesideTheStepsAddsNothing) {
  ProgressTally tally;
  for (int step = 1; step <= 1000; ++step) {
    tally.read(fmt::format("step={}\n", (step - 1) % 100), written_at(0));
    if (step % 250 == 0) report_steps(tally, 0, 20);
    report_steps(tally, step, step);
  }
  EXPECT_EQ(tally.total().steps, (Count{1000, 1000}));
}

TEST(ProgressTally, TheRateLeavesOutTheStartAndThePauses) {
  ProgressTally tally;
  tally.read("step=1\n", written_at(100));
  tally.read("step=21\n", written_at(102));
  tally.interrupt();
  tally.read("step=22\n", written_at(500));
  tally.read("step=62\n", written_at(503));
  EXPECT_EQ(tally.total().steps.per_second, 12);
  EXPECT_DOUBLE_EQ(tally.steps().rate(written_at(505)).value_or(-1), 40.0 / 3);
  EXPECT_EQ(tally.steps().rate(written_at(520)), 0);
}

TEST(ProgressTally, TakesLinesAsProgramsWriteThem) {
  ProgressTally tally;
  tally.read("step=1\r\n  Step=2.0, lr=0.1, LOSS=+2.5e-01,\ttokens=1e3\r\n\nepoch 3\n",
             written_at(0));
  EXPECT_EQ(tally.total(), (Progress{{2, 2}, {1000}, 0.25}));
  EXPECT_THAT(tally.take_problems(), testing::IsEmpty());
}

TEST(ProgressTally, SaysOnceWhatItCannotRead) {
  ProgressTally tally;
  tally.read("loss=0,25\nstep=-1\nstep=inf\nstep = 5\nloss=nan\n", written_at(0));
  EXPECT_EQ(tally.total(), Progress());
  EXPECT_THAT(tally.take_problems(),
              testing::ElementsAre(testing::HasSubstr("loss=0,25"), "the job's loss became NaN"));
}

TEST(ProgressTally, TokensOfEachBatchAreNotTakenForATotal) {
  for (const bool is_total : {true, false}) {
    ProgressTally tally;
    for (int step = 1; step <= 40; ++step) {
      const int tokens = is_total ? 100 * step : 100 + step * 7 % 5;
      tally.read(fmt::format("step={0} tokens={1}\nstep={0} tokens={1}\n", step, tokens),
                 written_at(0));
    }
    EXPECT_EQ(tally.total().tokens, (is_total ? Count{4000, 4000} : Count()));
    EXPECT_EQ(tally.take_problems().size(), is_total ? 0 : 1);
  }
}

}  // namespace
}  // namespace jobwarden
