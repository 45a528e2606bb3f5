#pragma once

#include <optional>
#include <string>

#include "base/os/helper_process.hpp"
#include "node/process/keeper_protocol.hpp"

namespace jobwarden {

/// The supervisor's end of a keeper. Destroying it lets the keeper end the job in good order.
class KeeperLink {
 public:
  KeeperLink(const std::string& program, const keeper::Setup& setup);
  KeeperLink(const KeeperLink&) = delete;
  KeeperLink& operator=(const KeeperLink&) = delete;
  ~KeeperLink();

  pid_t pid() const { return helper_.child.pid(); }
  int descriptor() const { return helper_.channel.descriptor(); }
  bool lost() const { return helper_.channel.closed(); }

  void send(const keeper::Command& command) const;
  std::optional<keeper::Event> receive();

 private:
  HelperProcess helper_;
};

}  // namespace jobwarden
