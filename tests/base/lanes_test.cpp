#include "base/core/lanes.hpp"

#include <gmock/gmock.h>

#include <latch>
#include <numeric>

#include "base/core/result.hpp"

namespace jobwarden {
namespace {

struct Chore {
  int items = 0;
  std::function<void(int)> work = [](int) {};
  int taken = 0;
  std::vector<int> finished;
};

class ChoreLane final : public Lane {
 public:
  explicit ChoreLane(Chore& chore) : chore_(chore) {}

  bool take() override { return (item_ = chore_.taken++) < chore_.items; }
  void work() override { chore_.work(item_); }
  void finish() override { chore_.finished.push_back(item_); }

 private:
  Chore& chore_;
  int item_ = 0;
};

void run_chore(Chore& chore) {
  run_lanes(3, [&] { return std::make_unique<ChoreLane>(chore); });
}

/// Holds item 1 up until the work on item 2 is over.
void overtake(std::latch& overtaken, int item) {
  if (item == 1) overtaken.wait();
  if (item == 2) overtaken.count_down();
}

TEST(Lanes, FinishInOrderWhatTheyWorkOnAtOnce) {
  std::latch overtaken(1);
  Chore chore{500, [&](int item) { overtake(overtaken, item); }};
  run_chore(chore);
  std::vector<int> all(500);
  std::iota(all.begin(), all.end(), 0);
  EXPECT_EQ(chore.finished, all);
}

TEST(Lanes, ThrowTheErrorOfTheEarliestItem) {
  std::latch overtaken(1);
  Chore chore{500, [&](int item) {
                overtake(overtaken, item);
                if (item > 0) throw Failure("item {}", item);
              }};
  EXPECT_THAT([&] { run_chore(chore); }, testing::ThrowsMessage<Failure>(testing::StrEq("item 1")));
  EXPECT_THAT(chore.finished, testing::ElementsAre(0));
}

}  // namespace
}  // namespace jobwarden
