#pragma once

#include <functional>
#include <future>
#include <memory>
#include <type_traits>

#include "base/core/result.hpp"
#include "base/core/time.hpp"
#include "base/os/mailbox.hpp"

namespace jobwarden {

/// Starts a thread that nobody waits for and that takes no signal.
void start_detached(std::function<void()> work);

/// Starts work that may never return: a call into a driver or a network file system. Unlike
/// std::async's, this future can be abandoned, so the work must own all that it uses.
template <class Work>
std::future<std::invoke_result_t<Work>> in_background(Work work) {
  auto task = std::make_shared<std::packaged_task<std::invoke_result_t<Work>()>>(std::move(work));
  auto future = task->get_future();
  start_detached([task] { (*task)(); });
  return future;
}

template <class Value>
bool ready_within(const std::future<Value>& future, Duration limit) {
  return future.wait_for(limit) == std::future_status::ready;
}

// Longer than SQLite waits for a lock.
inline constexpr Duration kFilePatience = std::chrono::seconds(10);

template <class Value>
Result<Value> result_within(std::future<Value>& work, Duration limit) {
  if (!ready_within(work, limit)) {
    return because("no answer from the file system in {}",
                   format_duration(std::max(limit, kFilePatience)));
  }
  try {
    return work.get();
  } catch (const std::exception& error) {
    return because("{}", error.what());
  }
}

/// A thread for one such piece of work after another. It ends with this, once it is free.
class BackgroundThread {
 public:
  BackgroundThread();
  BackgroundThread(const BackgroundThread&) = delete;
  BackgroundThread& operator=(const BackgroundThread&) = delete;
  ~BackgroundThread() { tasks_->post({}); }

  std::future<void> start(std::function<void()> work);

 private:
  using Tasks = Mailbox<std::packaged_task<void()>>;
  std::shared_ptr<Tasks> tasks_ = std::make_shared<Tasks>(2);  // A task, and the end.
};

}  // namespace jobwarden
