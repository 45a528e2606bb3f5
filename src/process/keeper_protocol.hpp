#pragma once

#include <sys/types.h>

#include <string>
#include <variant>

#include "core/time.hpp"
#include "process/launch.hpp"

/// What the supervisor and the keeper say to each other.
namespace jobwarden::keeper {

struct Setup {
  pid_t supervisor = 0;
  std::string sentinel;
  int checkpoint_signal = 0;
  Duration grace{};
  std::string registry_address;
  void serialize(auto& archive) {
    archive(supervisor, sentinel, checkpoint_signal, grace, registry_address);
  }
};
struct RequestCheckpoint {
  bool only_with_room = false;  ///< In the checkpoint folder. Otherwise the answer is NoRoom.
  void serialize(auto& archive) { archive(only_with_room); }
};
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
using Command = std::variant<LaunchPlan, RequestCheckpoint, Freeze, Thaw, Suspend, Continue, Kill,
                             SignalAll, SignalTrainers>;

struct Launched {
  pid_t pid = 0;
  void serialize(auto& archive) { archive(pid); }
};
/// Nothing catches the checkpoint signal yet. The keeper goes on looking.
struct NoHandler {};
/// The checkpoint folder is full or read-only, so the job was not asked.
struct NoRoom {};
/// The request has reached the job.
struct Asked {};
struct CheckpointEnded {
  bool acknowledged = false;  ///< Otherwise the trainers exited without.
  bool exited_well = false;
  void serialize(auto& archive) { archive(acknowledged, exited_well); }
};
/// Ctrl-C or Ctrl-\ went to the job during a request.
struct Typed {
  int signal = 0;
  void serialize(auto& archive) { archive(signal); }
};
/// The job's first process ended.
struct Exited {
  int code = 0;
  bool disturbed = false;  ///< After a checkpoint request reached the job, or by our kill.
  void serialize(auto& archive) { archive(code, disturbed); }
};
/// No process of the job is left.
struct Gone {};
/// The terminal stopped the job's first process.
struct Stopped {
  int signal = 0;
  void serialize(auto& archive) { archive(signal); }
};
struct Problem {
  std::string text;
  void serialize(auto& archive) { archive(text); }
};
using Event = std::variant<Launched, NoHandler, NoRoom, Asked, CheckpointEnded, Typed, Exited, Gone,
                           Stopped, Problem>;

}  // namespace jobwarden::keeper
