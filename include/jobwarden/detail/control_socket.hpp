#pragma once

// A connection to the supervisor, if there is one.

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <utility>

#include "job_environment.hpp"

namespace jobwarden::checkpoint_detail {

class ControlSocket {
 public:
  ControlSocket() {
    const std::string name = variable("JOBWARDEN_CONTROL");
    if (name.empty()) return;
    sockaddr_un address{};
    address.sun_family = AF_UNIX;
    const auto length = name.copy(&address.sun_path[1], sizeof address.sun_path - 1);
    const auto size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + length);
    socket_ = ::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    const timeval patience{30, 0};
    ::setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    if (::connect(socket_, reinterpret_cast<sockaddr*>(&address), size) != 0) disconnect();
  }
  ControlSocket(const ControlSocket&) = delete;
  ControlSocket& operator=(const ControlSocket&) = delete;
  ~ControlSocket() { disconnect(); }

  bool connected() const { return socket_ >= 0; }

  void send(const std::string& message) {
    if (connected() && ::send(socket_, message.data(), message.size(), MSG_NOSIGNAL) < 0)
      disconnect();
  }

  std::optional<std::string> receive(bool wait) {
    while (connected()) {
      std::string message(64, '\0');
      const auto size = ::recv(socket_, message.data(), message.size(), wait ? 0 : MSG_DONTWAIT);
      if (size > 0) return message.substr(0, static_cast<std::size_t>(size));
      if (size < 0 && errno == EAGAIN) break;
      // The supervisor hangs up on a process outside its tree, such as a task of srun.
      if (size == 0 || errno != EINTR) disconnect();
    }
    return std::nullopt;
  }

 private:
  void disconnect() {
    if (connected()) ::close(std::exchange(socket_, -1));
  }

  int socket_ = -1;
};

}  // namespace jobwarden::checkpoint_detail
