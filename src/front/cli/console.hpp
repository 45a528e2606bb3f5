#pragma once

#include <future>
#include <memory>
#include <optional>
#include <string>

#include "base/os/mailbox.hpp"

namespace jobwarden {

/// Standard error for a supervisor, which must not wait for a full pipe or a stopped terminal.
class Console {
 public:
  Console();
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;

  /// Gives what is still unwritten a few seconds.
  ~Console();

  void print(std::string text) { texts_->post(std::move(text)); }

 private:
  std::shared_ptr<Mailbox<std::optional<std::string>>> texts_;
  std::future<void> writer_;
};

}  // namespace jobwarden
