#pragma once

#include <functional>
#include <future>
#include <memory>
#include <type_traits>

#include "core/time.hpp"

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

}  // namespace jobwarden
