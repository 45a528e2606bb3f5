#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/os/channel.hpp"
#include "node/process/folder_lock.hpp"

namespace jobwarden {

/// Waits for a new sentinel file. Jobs that share a folder share the sentinel, so their guards take
/// turns, and this one's lasts until it is destroyed. The folder may be on a hung file system, so a
/// thread does all the looking.
class SentinelWatch {
 public:
  /// From `ready` on, an old sentinel can no longer be mistaken for a new one.
  enum class Stage : std::uint8_t { preparing, queued, ready, appeared };

  struct Status {
    Stage stage = Stage::preparing;
    std::string problem;  ///< Why the job cannot save there, or its sentinel cannot be relied on.
    std::optional<Time> ready_at;
    std::optional<Time> appeared_at;
    std::string content;  ///< The sentinel's.

    void serialize(auto& archive) { archive(stage, problem, ready_at, appeared_at, content); }
  };

  SentinelWatch(const Path& sentinel, const NameParts& arguments);

  /// Readable when update() has something to learn.
  int descriptor() const { return channel_.closed() ? -1 : channel_.descriptor(); }
  const Status& update();

 private:
  Channel channel_;
  Status status_;
};

}  // namespace jobwarden
