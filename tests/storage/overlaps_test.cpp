#include "storage/store/overlaps.hpp"

#include <gtest/gtest.h>

namespace jobwarden {
namespace {

UnitClaim claim_of(int start, int end, std::vector<std::string> gpus, double joules,
                   Cells power = {}) {
  return {.span = {Time(std::chrono::seconds(start)), Time(std::chrono::seconds(end))},
          .units = std::move(gpus),
          .joules = joules,
          .load_power = [power = std::move(power)] { return power; }};
}

double counted_joules(const std::vector<UnitClaim>& claims) {
  const auto parts = counted_parts(claims);
  double sum = 0;
  for (std::size_t at = 0; at < claims.size(); ++at)
    sum += claims[at].joules.value_or(0) * parts[at].of_energy;
  return sum;
}

TEST(Overlaps, AShortRunAtFullPowerInsideALongOne) {
  const std::vector claims{claim_of(0, 10, {"a"}, 1400), claim_of(4, 6, {"a"}, 1000)};
  EXPECT_NEAR(counted_joules(claims), 1400, 1e-6);
  EXPECT_DOUBLE_EQ(counted_parts(claims)[0].of_time, 0.9);
  EXPECT_DOUBLE_EQ(counted_parts(claims)[1].of_time, 0.5);
}

TEST(Overlaps, RunsThatShareOnlyTheirHottestSeconds) {
  EXPECT_NEAR(counted_joules(
                  {claim_of(0, 4, {"a"}, 1100, {50, 500}), claim_of(2, 6, {"a"}, 1100, {500, 50})}),
              1200, 1e-6);
}

TEST(Overlaps, ARunOnOneOfAnotherRunsCards) {
  EXPECT_NEAR(
      counted_joules({claim_of(0, 10, {"a", "b", "c", "d"}, 6500), claim_of(0, 10, {"a"}, 5000)}),
      6500, 1e-6);
}

TEST(Overlaps, OtherCardsAndRunsThatOnlyTouchCountInFull) {
  EXPECT_EQ(counted_parts(std::vector{claim_of(0, 5, {"a"}, 1), claim_of(5, 9, {"a"}, 1),
                                      claim_of(0, 9, {"b"}, 1), claim_of(3, 3, {"b"}, 0)}),
            std::vector<CountedPart>(4));
}

}  // namespace
}  // namespace jobwarden
