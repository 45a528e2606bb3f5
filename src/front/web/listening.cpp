#include "front/web/listening.hpp"

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

namespace jobwarden {
namespace {

Descriptor stream_socket(int family) {
  return Descriptor(::socket(family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
}

bool bind_and_listen(const Descriptor& socket, const auto& address) {
  return ::bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 &&
         ::listen(socket.get(), SOMAXCONN) == 0;
}

}  // namespace

Result<Descriptor> listen_on_loopback(std::uint16_t port) {
  Descriptor socket = stream_socket(AF_INET);
  const int on = 1;
  ::setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  if (!bind_and_listen(socket, sockaddr_in{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}}))
    return because("cannot listen on port {}: {}", port, error_text());
  return socket;
}

std::uint16_t port_of(const Descriptor& socket) {
  sockaddr_in address{};
  socklen_t size = sizeof address;
  ::getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &size);
  return ntohs(address.sin_port);
}

Result<Descriptor> listen_on_path(const Path& path) {
  sockaddr_un address{AF_UNIX};
  if (path.native().size() >= sizeof address.sun_path)
    return because("a socket's path may have at most {} bytes", sizeof address.sun_path - 1);
  path.native().copy(address.sun_path, path.native().size());
  if (std::error_code ignored;
      std::filesystem::is_socket(std::filesystem::symlink_status(path, ignored)) &&
      ::connect(stream_socket(AF_UNIX).get(), reinterpret_cast<const sockaddr*>(&address),
                sizeof address) != 0 &&
      errno == ECONNREFUSED)
    ::unlink(path.c_str());

  Descriptor socket = stream_socket(AF_UNIX);
  // By the mask, so that it is never open to others, not even for a moment.
  const mode_t mask = ::umask(S_IXUSR | S_IXGRP | S_IRWXO);
  const bool listens = bind_and_listen(socket, address);
  ::umask(mask);
  if (!listens) return because("cannot listen on {}: {}", path.string(), error_text());
  return socket;
}

}  // namespace jobwarden
