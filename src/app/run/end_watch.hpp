#pragma once

#include <memory>

#include "base/os/files.hpp"
#include "base/os/mailbox.hpp"

namespace jobwarden {

/// Follows the time at which the scheduler will end the job. A limit can be changed, so it asks
/// again and again, on a thread of its own.
class EndWatch {
 public:
  /// The tasks of a step pass the answer on through `shared_note`, so that one asks for all.
  EndWatch(std::optional<Path> shared_note, int tasks);
  EndWatch(const EndWatch&) = delete;
  EndWatch& operator=(const EndWatch&) = delete;
  ~EndWatch() { stop_->post(true); }

  /// The latest that is known. The first call starts the asking. Never waits.
  std::optional<Time> end();
  std::optional<Time> known_end() const { return end_; }
  /// Why the end is not known, once.
  std::optional<std::string> take_problem() { return std::exchange(problem_, std::nullopt); }

  using Answer = Result<std::optional<Time>>;

 private:
  std::optional<Path> shared_note_;
  int tasks_;
  bool started_ = false;
  bool has_answer_ = false;
  std::optional<Time> end_;
  std::optional<std::string> problem_;
  std::shared_ptr<Mailbox<Answer>> answers_ = std::make_shared<Mailbox<Answer>>(4);
  std::shared_ptr<Mailbox<bool>> stop_ = std::make_shared<Mailbox<bool>>(1);
};

}  // namespace jobwarden
