#include "base/core/lanes.hpp"

#include <gmock/gmock.h>

#include <latch>
#include <numeric>

#include "base/core/result.hpp"

namespace jobwarden {
namespace {

struct Errand {
  int items = 0;
  std::function<void(int)> work = [](int) {};
  int taken = 0;
  std::vector<int> finished;
};

class ErrandLane final : public Lane {
 public:
  explicit ErrandLane(Errand& errand) : errand_(errand) {}

  bool take() override { return (item_ = errand_.taken++) < errand_.items; }
  void work() override { errand_.work(item_); }
  void finish() override { errand_.finished.push_back(item_); }

 private:
  Errand& errand_;
  int item_ = 0;
};

void run_errand(Errand& errand) {
  run_lanes(3, [&] { return std::make_unique<ErrandLane>(errand); });
}

/// Holds item 1 up until the work on item 2 is over.
void overtake(std::latch& overtaken, int item) {
  if (item == 1) overtaken.wait();
  if (item == 2) overtaken.count_down();
}

TEST(Lanes, FinishInOrderWhatTheyWorkOnAtOnce) {
  std::latch overtaken(1);
  Errand errand{500, [&](int item) { overtake(overtaken, item); }};
  run_errand(errand);
  std::vector<int> all(500);
  std::iota(all.begin(), all.end(), 0);
  EXPECT_EQ(errand.finished, all);
}

TEST(Lanes, ThrowTheErrorOfTheEarliestItem) {
  std::latch overtaken(1);
  Errand errand{500, [&](int item) {
                  overtake(overtaken, item);
                  if (item > 0) throw Failure("item {}", item);
                }};
  EXPECT_THAT([&] { run_errand(errand); },
              testing::ThrowsMessage<Failure>(testing::StrEq("item 1")));
  EXPECT_THAT(errand.finished, testing::ElementsAre(0));
}

}  // namespace
}  // namespace jobwarden
