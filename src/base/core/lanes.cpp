#include "base/core/lanes.hpp"

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

namespace jobwarden {
namespace {

class Turns {
 public:
  struct Ticket {
    std::size_t number = 0;
    std::exception_ptr error;
  };

  std::optional<Ticket> take(Lane& lane) {
    const std::scoped_lock lock(taking_);
    if (no_more_) return std::nullopt;
    bool found = false;
    Ticket ticket{taken_++};
    attempt(ticket, [&] { found = lane.take(); });
    if (!found) no_more_ = true;
    return found || ticket.error ? std::optional(ticket) : std::nullopt;
  }

  void complete(Lane& lane, Ticket ticket) {
    attempt(ticket, [&] { lane.work(); });
    std::unique_lock lock(finishing_);
    turn_ended_.wait(lock, [&] { return finished_ == ticket.number; });
    if (!first_error_) {
      attempt(ticket, [&] { lane.finish(); });
      first_error_ = ticket.error;
    }
    ++finished_;
    lock.unlock();
    turn_ended_.notify_all();
  }

  void complete_all(Lane& lane) {
    while (const auto ticket = take(lane)) complete(lane, *ticket);
  }

  void throw_first_error() const {
    if (first_error_) std::rethrow_exception(first_error_);
  }

 private:
  void attempt(Ticket& ticket, const auto& step) {
    try {
      if (!ticket.error) step();
    } catch (...) {
      ticket.error = std::current_exception();
      no_more_ = true;
    }
  }

  std::atomic<bool> no_more_ = false;
  std::mutex taking_;
  std::size_t taken_ = 0;
  std::mutex finishing_;
  std::condition_variable turn_ended_;
  std::size_t finished_ = 0;
  std::exception_ptr first_error_;
};

class NumberLane final : public Lane {
 public:
  using Work = std::function<std::function<void()>(std::size_t)>;

  NumberLane(std::size_t& next, std::size_t count, const Work& work)
      : next_(next), count_(count), work_(work) {}

  bool take() override { return (number_ = next_++) < count_; }
  void work() override { then_ = work_(number_); }
  void finish() override { std::exchange(then_, nullptr)(); }

 private:
  std::size_t& next_;
  std::size_t count_;
  const Work& work_;
  std::size_t number_ = 0;
  std::function<void()> then_;
};

}  // namespace

void on_threads(std::size_t threads, const std::function<void()>& work) {
  // The first item is finished before any other starts, so it does nothing.
  for_each_at_once(threads + 1, threads, [&](std::size_t number) {
    if (number > 0) work();
    return [] {};
  });
}

void for_each_at_once(std::size_t count, std::size_t threads,
                      const std::function<std::function<void()>(std::size_t)>& work) {
  std::size_t next = 0;
  run_lanes(threads, [&] { return std::make_unique<NumberLane>(next, count, work); });
}

void run_lanes(std::size_t threads, const std::function<std::unique_ptr<Lane>()>& make_lane) {
  Turns turns;
  const auto own = make_lane();
  if (const auto first = turns.take(*own)) turns.complete(*own, *first);
  if (const auto second = turns.take(*own)) {
    std::vector<std::unique_ptr<Lane>> others;
    while (others.size() + 1 < threads) others.push_back(make_lane());
    std::vector<std::jthread> running;
    try {
      for (const auto& lane : others) running.emplace_back([&] { turns.complete_all(*lane); });
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
      // Login nodes limit threads. Those that started do the work.
    }
    turns.complete(*own, *second);
    turns.complete_all(*own);
  }
  turns.throw_first_error();
}

}  // namespace jobwarden
