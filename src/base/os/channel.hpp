#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/os/descriptor.hpp"

namespace jobwarden {

/// Whole messages between two of our processes or threads, over a socket pair.
class Channel {
 public:
  /// A longer message than `longest` counts as the end.
  explicit Channel(Descriptor socket, std::size_t longest = std::string::npos)
      : socket_(std::move(socket)), longest_(longest) {}
  static std::pair<Channel, Channel> make_pair();

  int descriptor() const { return socket_.get(); }

  /// False if the other end is gone.
  bool send(std::string_view message) const;

  /// The next message that has arrived. Never waits.
  std::optional<std::string> receive();

  /// Waits for a message; nothing if the other end is gone.
  std::optional<std::string> await();

  /// Whether receive() has met the end.
  bool closed() const { return closed_; }

 private:
  std::optional<std::string> take_buffered();

  Descriptor socket_;
  std::size_t longest_;
  std::string buffer_;
  bool closed_ = false;
};

}  // namespace jobwarden
