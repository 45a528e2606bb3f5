#pragma once

#include <list>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/os/descriptor.hpp"
#include "node/process/helper_news.hpp"
#include "node/process/process_info.hpp"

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

  /// For the next launch.
  void clear();

  /// What they have said, if that has changed since the last call.
  std::optional<HelperNews> take_news();
  void note_inexact(std::string_view reason);

  /// If a helper has given a sign since the last call: whether it was of a save.
  std::optional<bool> take_pulse() { return std::exchange(pulse_, std::nullopt); }

  std::set<ProcessId> trainers() const;
  void have_stacks_printed() const;

  /// Starts a new request: earlier answers no longer count.
  void new_request();

  /// Asks those that have not been asked in this request.
  void ask(bool signal_follows);

  /// Tells those that were asked that no kill is coming.
  void let_go();

  /// Whether every rank of this node has registered and saved.
  bool all_saved() const;

  /// Why a rank could not save, if one has said so.
  const std::optional<std::string>& failure() const { return failure_; }

 private:
  struct Rank {
    Descriptor connection;
    ProcessId process;
    int local_ranks = 0;  // 0 until it has registered.
    int asked = 0;
    int saved = 0;
    int stacks_signal = 0;
  };

  void accept_new();
  void read_messages(Rank& rank);
  void hear(Rank& rank, std::string_view word, std::string_view text);
  void hear_of_training(Rank& rank, std::string_view word, std::string_view text);
  void note_exception(ProcessId process, std::string_view type_and_message);
  void count_training(const Rank& rank, std::string_view rank_and_kind);

  Descriptor listener_;
  std::list<Rank> ranks_;
  int request_ = 0;
  std::optional<std::string> failure_;
  std::map<std::string, int, std::less<>> trainings_;  // By rank, and by rank and kind.
  std::optional<bool> pulse_;
  ProcessId raiser_;
  HelperNews news_;
  HelperNews told_;
};

}  // namespace jobwarden
