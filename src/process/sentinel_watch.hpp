#pragma once

#include <optional>
#include <string>

#include "os/channel.hpp"
#include "os/files.hpp"

namespace jobwarden {

/// Waits for a new sentinel file. The folder may be on a hung file system, so a thread does all
/// the looking, and ends when this is destroyed.
class SentinelWatch {
 public:
  /// Jobs that share a folder share the sentinel, so their guards take turns. This one waits for
  /// its turn for at most `patience`.
  SentinelWatch(const Path& sentinel, Duration patience);

  /// Readable when update() has something to learn.
  int descriptor() const { return channel_.closed() ? -1 : channel_.descriptor(); }
  void update();

  /// The folder exists and an old sentinel can no longer be mistaken for a new one.
  bool prepared() const { return prepared_; }
  /// Once prepared: the folder is neither full nor read-only.
  bool has_room() const { return has_room_; }
  bool appeared() const { return appeared_; }

  /// Why the sentinel cannot be relied on. Returned once.
  std::optional<std::string> take_problem() { return std::exchange(problem_, std::nullopt); }

 private:
  Channel channel_;
  bool prepared_ = false;
  bool has_room_ = true;
  bool appeared_ = false;
  std::optional<std::string> problem_;
};

}  // namespace jobwarden
