#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <variant>

#include "base/core/time.hpp"
#include "node/process/helper_news.hpp"
#include "node/process/launch.hpp"
#include "node/process/lineage.hpp"

/// What the supervisor and the keeper say to each other.
namespace jobwarden::keeper {

struct Setup {
  pid_t supervisor = 0;
  std::string sentinel;
  int checkpoint_signal = 0;
  Duration grace{};
  std::string registry_address;
  std::optional<ProcessId> attached;  ///< The first process of a job that is running already.
  std::string progress_file;  ///< To be deleted at the end, even if the supervisor is killed.
  void serialize(auto& archive) {
    archive(supervisor, sentinel, checkpoint_signal, grace, registry_address, attached,
            progress_file);
  }
};
struct Survey {
  int number = 0;  ///< Comes back in Surveyed.
  void serialize(auto& archive) { archive(number); }
};
struct RequestCheckpoint {
  bool insist = false;  ///< Otherwise the answer for a folder that cannot be used is CannotAsk.
  bool signal_follows = false;
  void serialize(auto& archive) { archive(insist, signal_follows); }
};
/// Asks at once. The sentinel may then be another job's, and does not count.
struct SkipQueue {};
/// Closes the request: its turn in the folder ends, and the shells that it held go on.
struct Withdraw {};
struct Freeze {};
struct Thaw {};
/// Ctrl-Z and `fg`: the whole job stands still while its guard does.
struct Suspend {};
struct Continue {};
struct Kill {};
struct SignalAll {
  int signal = 0;
  void serialize(auto& archive) { archive(signal); }
};
struct SignalTrainers {
  int signal = 0;
  void serialize(auto& archive) { archive(signal); }
};
/// Has the helpers that can do so print where their threads stand.
struct PrintStacks {};
/// Leaves the remaining processes to themselves. Gone follows.
struct Release {};
using Command =
    std::variant<LaunchPlan, Survey, RequestCheckpoint, SkipQueue, Withdraw, Freeze, Thaw, Suspend,
                 Continue, Kill, SignalAll, SignalTrainers, PrintStacks, Release>;

struct Launched {
  pid_t pid = 0;
  void serialize(auto& archive) { archive(pid); }
};
/// For a launch that is watched for it: something in the job catches the checkpoint signal.
struct HandlerSeen {};
/// Also comes unasked, with number 0, when a request reaches the job.
struct Surveyed {
  int number = 0;
  std::vector<Lineage> trainers;
  void serialize(auto& archive) { archive(number, trainers); }
};
/// Nothing catches the checkpoint signal yet. The keeper goes on looking.
struct NoHandler {};
struct CannotAsk {
  std::string reason;
  void serialize(auto& archive) { archive(reason); }
};
/// Another job is saving into the same folder.
struct Queued {};
/// The job will be asked as soon as it is awake.
struct TurnCame {};
/// The request has reached the job.
struct Asked {
  bool through_helper = false;
  std::optional<Time> at;  ///< By the checkpoint folder's clock.
  void serialize(auto& archive) { archive(through_helper, at); }
};
struct Saved {
  std::optional<Time> at;  ///< By the checkpoint folder's clock.
  void serialize(auto& archive) { archive(at); }
};
struct SaveFailed {
  std::string reason;
  void serialize(auto& archive) { archive(reason); }
};
/// Those that were asked have exited, below a shell that the request holds.
struct TrainersExited {
  int code = 0;
  void serialize(auto& archive) { archive(code); }
};
/// Ctrl-C or Ctrl-\ went to the job during a request.
struct Typed {
  int signal = 0;
  void serialize(auto& archive) { archive(signal); }
};
/// The job's first process ended.
struct Exited {
  int code = 0;
  bool killed = false;  ///< By us.
  void serialize(auto& archive) { archive(code, killed); }
};
/// No process of the job is left, or none that is still ours.
struct Gone {};
/// The terminal stopped the job's first process.
struct Stopped {
  int signal = 0;
  void serialize(auto& archive) { archive(signal); }
};
/// A helper has finished a step, or begins a save. They say so only if a hang is watched for.
struct Pulse {
  bool saving = false;
  void serialize(auto& archive) { archive(saving); }
};
/// A process of an attached job is about to be stopped. If the keeper is killed, the supervisor has
/// to continue it.
struct Stopping {
  ProcessId process;

  void serialize(auto& archive) { archive(process); }
};

struct Problem {
  std::string text;
  void serialize(auto& archive) { archive(text); }
};
using Event = std::variant<Launched, HandlerSeen, HelperNews, Surveyed, NoHandler, CannotAsk,
                           Queued, TurnCame, Asked, Saved, SaveFailed, TrainersExited, Typed,
                           Exited, Gone, Stopped, Pulse, Stopping, Problem>;

}  // namespace jobwarden::keeper
