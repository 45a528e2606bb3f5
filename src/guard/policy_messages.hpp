#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "guard/heat.hpp"
#include "job/guard_history.hpp"
#include "process/keeper_protocol.hpp"

/// What the policy learns and what it decides. Where these are the keeper's own events and
/// commands, the same types serve.
namespace jobwarden::policy {

/// One poll, with an entry for each of the job's GPUs.
struct Heats {
  std::vector<GpuHeat> gpus;
};
/// Instead of the first poll: there is nothing to guard.
struct Unguarded {};
struct Cancel {
  int signal = 0;
  bool job_has_it = false;  ///< The terminal gave it to the job directly.
};
/// Time has passed.
struct Tick {};
using Event = std::variant<Heats, Unguarded, Cancel, Tick, keeper::NoHandler, keeper::NoRoom,
                           keeper::Asked, keeper::CheckpointEnded, keeper::Exited, keeper::Gone>;

struct Launch {
  bool resume = false;
  bool on_cpu = false;
};
struct StopPolling {};
struct Record {
  GuardEventKind kind{};
  std::optional<double> temp_c;
};
struct Say {
  std::string text;
  bool warning = false;
};
using Action = std::variant<Launch, StopPolling, Record, Say, keeper::RequestCheckpoint,
                            keeper::Freeze, keeper::Thaw, keeper::Kill, keeper::SignalAll>;

}  // namespace jobwarden::policy
