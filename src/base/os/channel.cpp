#include "base/os/channel.hpp"

#include <sys/socket.h>

#include <array>
#include <cstdint>
#include <cstring>

namespace jobwarden {

using MessageSize = std::uint32_t;

std::pair<Channel, Channel> Channel::make_pair() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw Failure("cannot create a socket pair: {}", error_text());
  }
  return {Channel(Descriptor(ends[0])), Channel(Descriptor(ends[1]))};
}

bool Channel::send(std::string_view message) const {
  const auto size = static_cast<MessageSize>(message.size());
  std::string framed(sizeof size, '\0');
  std::memcpy(framed.data(), &size, sizeof size);
  framed += message;
  for (std::string_view rest = framed; !rest.empty();) {
    const auto sent = ::send(socket_.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return false;
    if (sent > 0) rest.remove_prefix(sent);
  }
  return true;
}

std::optional<std::string> Channel::take_buffered() {
  MessageSize size = 0;
  if (buffer_.size() < sizeof size) return std::nullopt;
  std::memcpy(&size, buffer_.data(), sizeof size);
  if (buffer_.size() < sizeof size + size) return std::nullopt;
  std::string message = buffer_.substr(sizeof size, size);
  buffer_.erase(0, sizeof size + size);
  return message;
}

std::optional<std::string> Channel::receive() {
  while (true) {
    if (auto message = take_buffered()) return message;
    if (buffer_.size() > longest_) {
      closed_ = true;
      return std::nullopt;
    }
    std::array<char, 4096> bytes;
    const auto count = ::recv(socket_.get(), bytes.data(), bytes.size(), MSG_DONTWAIT);
    if (count <= 0) {
      closed_ = count == 0 || (errno != EAGAIN && errno != EINTR);
      return std::nullopt;
    }
    buffer_.append(bytes.data(), count);
  }
}

std::optional<std::string> Channel::await() {
  while (true) {
    auto message = receive();
    if (message || closed_) return message;
    wait_readable({socket_.get()}, std::nullopt);
  }
}

}  // namespace jobwarden
