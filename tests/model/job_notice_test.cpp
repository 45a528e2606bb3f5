#include "model/job/job_notice.hpp"

#include <gtest/gtest.h>

namespace jobwarden {
namespace {

using namespace std::chrono_literals;

TEST(JoinGuards, CountsAsOneGuardWould) {
  using enum GuardEventKind;
  constexpr Time kBegin(1'767'607'200s);
  const auto run = [&](const char* node, std::vector<GuardEvent> events) {
    return JobNotice{
        .end = kBegin + 100s, .node = node, .guard = {.active = true, .events = std::move(events)}};
  };
  const GuardHistory joined = join_guards(std::array{
      run("n1", {{kBegin + 10s, pause}, {kBegin + 20s, resume}, {kBegin + 90s, critical}}),
      run("n2", {{kBegin + 15s, pause},
                 {kBegin + 30s, resume},
                 {kBegin + 50s, telemetry_lost},
                 {kBegin + 57s, resume}})});
  EXPECT_EQ(joined.total_pause_events, 1);
  EXPECT_EQ(joined.total_paused, 27s);
}

}  // namespace
}  // namespace jobwarden
