#include "node/process/keeper_link.hpp"

#include <sys/socket.h>

#include "base/os/wire.hpp"

namespace jobwarden {

KeeperLink::KeeperLink(const std::string& program, const keeper::Setup& setup)
    : helper_(start_helper("keeper", {.program = program, .keep_streams = true})) {
  helper_.channel.send(to_wire(setup));
}

KeeperLink::~KeeperLink() {
  ::shutdown(descriptor(), SHUT_RDWR);
  if (!helper_.child.wait(std::chrono::seconds(1))) helper_.child.release();
}

void KeeperLink::send(const keeper::Command& command) const {
  helper_.channel.send(to_wire(command));
}

std::optional<keeper::Event> KeeperLink::receive() {
  const auto message = helper_.channel.receive();
  if (!message) return std::nullopt;
  return from_wire<keeper::Event>(*message);
}

}  // namespace jobwarden
