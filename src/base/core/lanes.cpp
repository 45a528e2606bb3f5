#include "base/core/lanes.hpp"

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>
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

}  // namespace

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
