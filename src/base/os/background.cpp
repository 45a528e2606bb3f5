#include "base/os/background.hpp"

#include <thread>

#include "base/os/signals.hpp"

namespace jobwarden {

void start_detached(std::function<void()> work) {
  const BlockedSignals inherited_by_the_thread(all_signals());
  std::thread(std::move(work)).detach();
}

BackgroundThread::BackgroundThread() {
  start_detached([tasks = tasks_] {
    while (true) {
      wait_readable({tasks->descriptor()}, std::nullopt);
      for (auto& task : tasks->take_all()) {
        if (!task.valid()) return;
        task();
      }
    }
  });
}

std::future<void> BackgroundThread::start(std::function<void()> work) {
  std::packaged_task<void()> task(std::move(work));
  auto future = task.get_future();
  tasks_->post(std::move(task));
  return future;
}

}  // namespace jobwarden
