#include "analysis/report/watch_frame.hpp"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "base/core/text.hpp"

namespace jobwarden {
namespace {

WatchedJob job_on_gpus(int gpus, const std::string& name) {
  RunStatus status{.job = {.id = "4711", .nodes = {name}, .name = name},
                   .standing = {Doing::cooling, name}};
  for (int gpu = 0; gpu < gpus; ++gpu)
    status.gpus.push_back(
        {std::to_string(gpu), 88, 700, 85e9, {50, 60.0 + gpu}, {0, 100}, {700}, {NAN, 3e9}});
  return {{status, status},
          2,
          {{"idle_gpu", Severity::warning, name}, {"stall", Severity::info, name}}};
}

RC_GTEST_PROP(WatchFrame, FitsAnyWindowAndHoldsNoEscapes, ()) {
  const auto upto = [](int most) {
    return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(1, most + 1));
  };
  if (upto(20) > 1) return;
  const std::string name =
      *rc::gen::element<std::string>("a", "名前名前名前名前", "\x1b[2J\n", std::string(300, 'x'));
  const std::vector jobs(upto(6), job_on_gpus(upto(9) - 1, name));
  const FrameStyle style{static_cast<std::size_t>(upto(200)), static_cast<std::size_t>(upto(50))};
  const auto lines = watch_frame(jobs, style);
  RC_ASSERT(lines.size() <= style.rows);
  for (const std::string& line : lines)
    RC_ASSERT(printable(line) == line && width_of(line) <= style.columns);
}

TEST(WatchFrame, KeepsTheHottestGpusWhereNotAllFit) {
  const std::vector jobs{job_on_gpus(8, "n1")};
  const std::string frame = join(watch_frame(jobs, {80, 9}), "\n");
  EXPECT_THAT(frame, testing::HasSubstr("67/88 °C"));
  EXPECT_THAT(frame, testing::Not(testing::HasSubstr("60/88 °C")));
  EXPECT_THAT(frame, testing::HasSubstr("and 14 GPUs that are no hotter"));
}

}  // namespace
}  // namespace jobwarden
