#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace jobwarden {

/// One thread's part in working through items. It holds one item at a time.
class Lane {
 public:
  virtual ~Lane() = default;

  /// Gets the next item, if there is one. One lane at a time.
  virtual bool take() = 0;
  /// All lanes at once.
  virtual void work() = 0;
  /// One lane at a time, in the order in which the items were taken.
  virtual void finish() = 0;
};

/// Works through the items on at most so many threads, the caller's included. The first item is
/// finished before a second lane is made. Throws what the earliest item to fail threw.
void run_lanes(std::size_t threads, const std::function<std::unique_ptr<Lane>()>& make_lane);

/// Runs `work` on so many threads at once, the caller's included. Throws what one of them threw.
void on_threads(std::size_t threads, const std::function<void()>& work);

/// Calls work(0) to work(count - 1) on lanes, and after each what it returns, in their order.
void for_each_at_once(std::size_t count, std::size_t threads,
                      const std::function<std::function<void()>(std::size_t)>& work);

}  // namespace jobwarden
