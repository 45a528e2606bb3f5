#include "app/run/task_merge.hpp"

#include <gmock/gmock.h>

namespace jobwarden {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::Key;

Time second(double seconds) { return Time(from_seconds(seconds)); }

/// Uses one CPU and 1 GB, and is read every second.
TaskSamples busy_task(double start, double end) {
  TaskSamples task{{second(start), second(end)}};
  for (int turn = 0; start + turn <= end; ++turn) {
    const Time time = second(start + turn);
    task.samples.counters["job_cpu_us"][""].readings.push_back({time, 500 + turn * 1'000'000});
    task.samples.gauges["job_memory"][""].readings.push_back({time, 1e9});
  }
  return task;
}

template <class Value>
std::vector<double> millions(const Track<Value>& track) {
  std::vector<double> values;
  values.reserve(track.readings.size());
  for (const auto& reading : track.readings)
    values.push_back(static_cast<double>(reading.value.value_or(0)) / 1e6);
  return values;
}

TEST(TaskMerge, AddsUpTasksThatAreReadAtDifferentMoments) {
  NodeSamples node = merge_tasks(std::array{busy_task(0, 5), busy_task(0.5, 2.5)}, 1s);
  EXPECT_THAT(millions(node.counters["job_cpu_us"][""]), ElementsAre(0, 1.5, 3.5, 5, 6, 7));
  EXPECT_THAT(millions(node.gauges["job_memory"][""]), ElementsAre(2000, 2000, 1000, 1000));
}

TEST(TaskMerge, ASumEndsWhereOneOfItsPartsWasLost) {
  std::array tasks{busy_task(0, 5), busy_task(0, 5)};
  tasks[1].samples.counters["job_cpu_us"][""].readings.resize(3);
  tasks[1].samples.gauges.clear();
  NodeSamples node = merge_tasks(tasks, 1s);
  EXPECT_THAT(millions(node.counters["job_cpu_us"][""]), ElementsAre(0, 2, 4));
  EXPECT_THAT(node.gauges["job_memory"][""].readings, testing::IsEmpty());
}

TEST(TaskMerge, TheSumsFollowAnIntervalThatWidens) {
  std::array tasks{busy_task(0, 12), busy_task(0, 12)};
  tasks[1].steps = {{second(0), 1s}, {second(4), 4s}};
  NodeSamples node = merge_tasks(tasks, 1s);
  EXPECT_THAT(millions(node.counters["job_cpu_us"][""]), ElementsAre(0, 2, 4, 6, 8, 16, 24));
}

TEST(TaskMerge, KeepsTheReadingsThatLastLongestThoughTheyAreFewer) {
  std::array tasks{busy_task(0, 3), busy_task(0, 8)};
  for (const int time : {0, 1, 2, 3})
    tasks[0].samples.gauges["gpu_power"]["0"].readings.push_back({second(time), 1e6});
  for (const int time : {0, 4, 8})
    tasks[1].samples.gauges["gpu_power"]["0"].readings.push_back({second(time), 2e6});
  NodeSamples node = merge_tasks(tasks, 1s);
  EXPECT_THAT(millions(node.gauges["gpu_power"]["0"]), ElementsAre(2, 2, 2));
}

TEST(TaskMerge, KeepsTheCpusOfAnyTaskAndEachGpuOnce) {
  std::array tasks{busy_task(0, 2), busy_task(0, 2), busy_task(0, 2)};
  for (const char* id : {"0/0", "0/1", "1/2", "1/3"})
    tasks[0].samples.counters["cycles"][id].readings.push_back({second(0), 1});
  tasks[0].cpus = {"0"};
  tasks[1].cpus = tasks[2].cpus = {"3"};
  for (TaskSamples& task : tasks) {
    task.samples.gauges["gpu_power"]["0"].readings.push_back({second(0), 100});
    task.gpu_uuids["0"] = "GPU-a";
  }
  tasks[2].gpu_uuids["0"] = "GPU-b";
  NodeSamples node = merge_tasks(tasks, 1s);
  EXPECT_EQ(node.cpus, 2);
  EXPECT_THAT(node.counters["cycles"], ElementsAre(Key("0/0"), Key("1/3")));
  EXPECT_THAT(node.gauges["gpu_power"], ElementsAre(Key("0"), Key("GPU-b")));
}

}  // namespace
}  // namespace jobwarden
