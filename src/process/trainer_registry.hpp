#pragma once

#include <list>
#include <set>
#include <string>
#include <vector>

#include "os/descriptor.hpp"
#include "process/process_info.hpp"

namespace jobwarden {

/// The trainers that use our helper, each connected to the keeper. They are asked and answer over
/// their connection, which no other job shares and no framework's signal handler sees.
/// docs/trainers.md has the protocol.
class TrainerRegistry {
 public:
  /// Listens on an abstract Unix socket. If that fails, trainers fall back on signal and sentinel.
  explicit TrainerRegistry(const std::string& address);

  /// Readable when update() has something to do.
  std::vector<int> descriptors() const;
  void update();
  void clear() { ranks_.clear(); }

  std::set<ProcessId> trainers() const;

  /// Starts a new request: earlier answers no longer count.
  void new_request() { ++request_; }

  /// Asks those that have not been asked in this request.
  void ask();

  /// Whether every rank of this node has registered and saved.
  bool all_saved() const;

 private:
  struct Rank {
    Descriptor connection;
    ProcessId process;
    int local_ranks = 0;  // 0 until it has registered.
    int asked = 0;
    int saved = 0;
  };

  void accept_new();
  static void read_messages(Rank& rank);

  Descriptor listener_;
  std::list<Rank> ranks_;
  int request_ = 0;
};

}  // namespace jobwarden
