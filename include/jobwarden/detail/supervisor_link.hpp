#pragma once

// Requests come in, acknowledgements go out.

#include <signal.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstddef>
#include <fstream>
#include <stdexcept>
#include <utility>

#include "job_environment.hpp"

namespace jobwarden::checkpoint_detail {

/// Uses the control socket where it can, else the signal and the sentinel file.
class SupervisorLink {
 public:
  SupervisorLink() {
    connect(variable("JOBWARDEN_CONTROL"));
    send("register 1");
    struct sigaction action{};
    action.sa_sigaction = on_signal;
    action.sa_flags = SA_RESTART | SA_SIGINFO;
    signalled_ = false;
    ::sigaction(signal_, nullptr, &earlier_);
    if (earlier_.sa_sigaction == on_signal) earlier_ = {};
    chained_ = earlier_;
    ::sigaction(signal_, &action, nullptr);
  }
  SupervisorLink(const SupervisorLink&) = delete;
  SupervisorLink& operator=(const SupervisorLink&) = delete;

  ~SupervisorLink() {
    // The handler goes first: an unregistered process that has one would be signalled.
    ::sigaction(signal_, &earlier_, nullptr);
    if (!inherited()) send("leave");
    disconnect();
  }

  /// True in a fork, which shares the socket and must leave it alone.
  bool inherited() const { return ::getpid() != owner_; }

  bool asked() {
    while (socket_ >= 0) {
      std::string message(64, '\0');
      const auto size = ::recv(socket_, message.data(), message.size(), 0);
      if (size < 0 && errno == EAGAIN) break;
      message.resize(size > 0 ? static_cast<std::size_t>(size) : 0);
      // The supervisor hangs up on a process outside its tree, such as a task of srun.
      if (message.empty()) disconnect();
      if (message.starts_with("save ")) request_ = message.substr(5);
    }
    return signalled_ || !request_.empty();
  }

  void acknowledge() {
    if (!asked()) return;
    signalled_ = false;
    const fs::path sentinel = variable("JOBWARDEN_SENTINEL");
    if (!request_.empty()) {
      send("saved " + std::exchange(request_, ""));
    } else if (socket_ < 0 && !sentinel.empty()) {
      fs::create_directories(sentinel.parent_path());
      if (!std::ofstream(sentinel)) throw std::runtime_error("cannot create " + sentinel.string());
    }
  }

 private:
  static void on_signal(int signal, siginfo_t* info, void* context) {
    signalled_ = true;
    if (chained_.sa_handler == SIG_DFL || chained_.sa_handler == SIG_IGN) return;
    if ((chained_.sa_flags & SA_SIGINFO) != 0) {
      chained_.sa_sigaction(signal, info, context);
    } else {
      chained_.sa_handler(signal);
    }
  }

  void connect(const std::string& name) {
    if (name.empty()) return;
    sockaddr_un address{};
    address.sun_family = AF_UNIX;
    const auto length = name.copy(&address.sun_path[1], sizeof address.sun_path - 1);
    const auto size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + length);
    socket_ = ::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (::connect(socket_, reinterpret_cast<sockaddr*>(&address), size) != 0) disconnect();
  }

  void send(const std::string& message) {
    if (socket_ >= 0 && ::send(socket_, message.data(), message.size(), MSG_NOSIGNAL) < 0) {
      disconnect();
    }
  }

  void disconnect() {
    if (socket_ >= 0) ::close(std::exchange(socket_, -1));
  }

  static inline std::atomic<bool> signalled_{false};
  static inline struct sigaction chained_{};
  struct sigaction earlier_{};
  int signal_ = static_cast<int>(number(variable("JOBWARDEN_CHILD_SIGNAL")).value_or(SIGUSR1));
  pid_t owner_ = ::getpid();
  int socket_ = -1;
  std::string request_;
};

}  // namespace jobwarden::checkpoint_detail
