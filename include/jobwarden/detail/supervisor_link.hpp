#pragma once

// Requests come in, acknowledgements go out.

#include <chrono>
#include <list>

#include "caught_signal.hpp"
#include "control_socket.hpp"
#include "durable.hpp"
#include "last_words.hpp"

namespace jobwarden::checkpoint_detail {

/// Uses the control socket where it can, else the signal and the sentinel file.
class SupervisorLink {
 public:
  SupervisorLink() {
    socket_.send("register 1");
    watch_for_uncaught_exceptions();
    const auto request =
        static_cast<int>(number(variable("JOBWARDEN_CHILD_SIGNAL")).value_or(SIGUSR1));
    bool request_ends = false;
    for (const int ending : {SIGTERM, SIGHUP}) {
      if (!is_supervised() || (ending == request && !connected())) continue;
      endings_.emplace_back(ending, true);
      request_ends = request_ends || ending == request;
    }
    if (!request_ends) request_signal_.emplace(request, false);
  }
  SupervisorLink(const SupervisorLink&) = delete;
  SupervisorLink& operator=(const SupervisorLink&) = delete;

  ~SupervisorLink() {
    // The handlers go first: an unregistered process that has one would be signalled.
    request_signal_.reset();
    endings_.clear();
    if (!inherited()) socket_.send("leave");
  }

  /// True in a fork, which shares the socket and must leave it alone.
  bool inherited() const { return ::getpid() != owner_; }
  bool connected() const { return socket_.connected(); }

  void tell(const std::string& message) { socket_.send(message); }

  void declare_inexact(const std::string& reason) {
    if (inexact_.empty()) tell(inexact_ = "inexact " + reason);
  }

  /// Until the next call of asked(), no step is no sign of a hang.
  void announce_wait() {
    if (!is_watched_for_hangs_) return;
    next_pulse_ = {};
    tell("saving");
  }

  bool asked() {
    if (is_watched_for_hangs_ && std::chrono::steady_clock::now() >= next_pulse_) {
      next_pulse_ = std::chrono::steady_clock::now() + std::chrono::milliseconds(100);
      tell("step");
    }
    if (!std::exchange(working_, true)) tell("working");
    while (hear(false)) {
    }
    return !request_.empty() || (request_signal_ && request_signal_->arrived()) || must_end();
  }

  /// If a signal has been waiting for the save, the process may end here.
  void acknowledge() {
    const fs::path sentinel = variable("JOBWARDEN_SENTINEL");
    if (answer("saved", "") && !connected() && !sentinel.empty()) write_text(sentinel, inexact_);
  }

  void refuse(const std::string& reason) { answer("failed", " " + reason.substr(0, 300)); }

 private:
  bool hear(bool wait) {
    const std::string message = socket_.receive(wait).value_or("");
    if (message == "ending") run_is_ending_ = true;
    if (message.starts_with("save ")) request_ = message.substr(5);
    if (message.starts_with("go ")) let_go_ = message.substr(3);
    return !message.empty();
  }

  bool must_end() const {
    return std::any_of(endings_.begin(), endings_.end(),
                       [](const CaughtSignal& ending) { return ending.arrived(); });
  }

  /// True if the checkpoint signal had asked.
  bool answer(const std::string& word, const std::string& detail) {
    asked();
    // The signal that follows an ending must not ask for a second save.
    if (run_is_ending_ && !must_end()) endings_.clear();
    const std::string request = std::exchange(request_, "");
    if (!request.empty()) tell(word + " " + request + detail);
    if (must_end()) endings_.clear();
    // Whatever the trainer did between its answer and a kill, it would do twice.
    while (word == "saved" && !request.empty() && is_supervised() && let_go_ != request &&
           hear(true)) {
    }
    return request_signal_ && request_signal_->take();
  }

  pid_t owner_ = ::getpid();
  ControlSocket socket_;
  std::optional<CaughtSignal> request_signal_;
  std::list<CaughtSignal> endings_;
  std::string request_;
  std::string let_go_;
  std::string inexact_;
  bool run_is_ending_ = false;
  bool working_ = false;
  bool is_watched_for_hangs_ = variable("JOBWARDEN_CHILD_PULSE") == "1";
  std::chrono::steady_clock::time_point next_pulse_;
};

}  // namespace jobwarden::checkpoint_detail
