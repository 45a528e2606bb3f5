#include "app/steer/steer.hpp"

#include <algorithm>
#include <map>

#include "base/core/text.hpp"
#include "base/os/clock.hpp"

namespace jobwarden {
namespace {

using namespace std::chrono_literals;

/// One task's errand, from its leaving to its answer.
class Asking {
 public:
  Asking(const RunningTask& task, Errand errand) : task_(task), errand_(std::move(errand)) {
    if (const auto left = task.folder.leave(errand_); !left)
      fail("cannot be reached: " + left.error().message);
  }

  const RunningTask& task() const { return task_; }
  const ErrandAnswer& answer() const { return answer_; }
  bool has_answer() const { return answer_.result != ErrandAnswer::Result::under_way; }

  /// True once there is nothing more to wait for.
  bool look() {
    if (!has_answer()) look_for_answer();
    // Its report is stored by the time that the folder goes.
    const bool awaits_end =
        errand_.kind == ErrandKind::stop && answer_.result == ErrandAnswer::Result::done;
    return has_answer() &&
           !(awaits_end && monotonic_now() < answered_at_ + 1min && is_running(task_.folder));
  }

  void give_up() {
    if (!has_answer())
      fail(is_taken_ ? "has been asked, and has not answered yet"
                     : "has not answered, and may not have been asked");
  }

 private:
  void look_for_answer() {
    // Longer than a run takes to look, and a file server to show what it wrote.
    constexpr Duration kPatience = 30s;
    const bool was_running = monotonic_now() < check_due_ || is_running(task_.folder);
    if (monotonic_now() >= check_due_) check_due_ = monotonic_now() + 1s;
    for (const ErrandAnswer& answer : task_.folder.status().value_or(RunStatus()).answers) {
      if (answer.name != errand_.name) continue;
      is_taken_ = true;
      if (answer.result != ErrandAnswer::Result::under_way) settle(answer);
    }
    if (has_answer()) return;
    if (!was_running) {
      settle({"",
              errand_.kind == ErrandKind::stop ? ErrandAnswer::Result::done
                                               : ErrandAnswer::Result::failed,
              "has ended meanwhile"});
    } else if (!is_taken_ && monotonic_now() > asked_at_ + kPatience) {
      fail("does not answer: it may be suspended, or its node may be down");
    }
  }

  void fail(const std::string& text) { settle({"", ErrandAnswer::Result::failed, text}); }

  void settle(const ErrandAnswer& answer) {
    answer_ = answer;
    answered_at_ = monotonic_now();
    task_.folder.withdraw(errand_.name);
  }

  const RunningTask& task_;
  Errand errand_;
  ErrandAnswer answer_;
  bool is_taken_ = false;
  Duration asked_at_ = monotonic_now();
  Duration answered_at_{};
  Duration check_due_{};
};

SteeringResult result_of(const std::vector<Asking>& all) {
  SteeringResult result;
  std::map<std::string, std::vector<std::string>> nodes_by_text;
  for (const Asking& asking : all) {
    const Job& job = asking.task().status.job;
    result.succeeded = result.succeeded && asking.answer().result == ErrandAnswer::Result::done;
    nodes_by_text[fmt::format("Job {} {}", job.id, asking.answer().text)].push_back(
        join(job.nodes, ","));
  }
  for (const auto& [text, nodes] : nodes_by_text) {
    result.lines.push_back(
        nodes_by_text.size() == 1
            ? text + "."
            : fmt::format("{} ({} on {}).", text, counted(nodes.size(), "task"), name_some(nodes)));
  }
  return result;
}

}  // namespace

SteeringResult steer(const std::vector<RunningJob>& jobs, ErrandKind kind,
                     std::optional<Duration> length, const SignalInbox& signals) {
  const Errand errand{new_errand_name(), kind, length};
  for (const RunningJob& job : jobs) {
    if (!job.tasks.front().folder.is_ours())
      throw Failure(ErrorKind::refused, "only its owner and root may steer job {}",
                    excerpt(job.job().id));
  }
  std::vector<Asking> all;
  for (const RunningJob& job : jobs) {
    for (const RunningTask& task : job.tasks) all.emplace_back(task, errand);
  }
  for (Duration nap = 5ms; !signals.next(); nap = std::min<Duration>(nap * 3 / 2, 250ms)) {
    std::size_t finished = 0;
    for (Asking& asking : all) finished += asking.look() ? 1 : 0;
    if (finished == all.size()) break;
    wait_readable({signals.descriptor()}, nap);
  }
  for (Asking& asking : all) asking.give_up();
  return result_of(all);
}

}  // namespace jobwarden
