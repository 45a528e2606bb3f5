#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "guard/policy/heat.hpp"
#include "guard/policy/outcome.hpp"
#include "model/job/guard_history.hpp"
#include "model/job/run_status.hpp"
#include "node/process/keeper_protocol.hpp"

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
  bool job_has_it = false;   ///< The terminal gave it to the job directly.
  bool asks_anyway = false;  ///< Even a job that is not known to save is asked to.
};
/// Time has passed.
struct Tick {};
struct HelperPresent {
  bool present = false;
};
/// The job has ranks under other guards, which give up after waiting this long.
struct PeersWait {
  Duration patience{};
};
/// Comes before the job's exit: it seems to have ended because of the arguments that we added.
struct ArgumentsRefused {};
/// This launch has begun to catch the checkpoint signal, or its helper has seen the first step.
struct SignOfLife {};
/// The answer to Inspect.
struct Verdict {
  int number = 0;
  std::string obstacle;       ///< Why a relaunch might lose something. Empty if it is proven safe.
  bool must_not_ask = false;  ///< The signal itself would be in vain or do harm.
  bool resume_reaches = false;
  bool wrote_checkpoint = false;  ///< Since it was asked to.
};
/// When the scheduler will end the job.
struct EndsAt {
  Duration at{};
};
/// The job has a new checkpoint, asked for or not.
struct Checkpointed {
  Duration age{};
};
/// The job has used a CPU or a GPU.
struct Worked {};

/// The job's ranks are spread over several guards, which can reach each other.
struct PeersKnown {};
/// Another guard has had all ranks save, and would restart them.
struct PeerProposes {};
/// The guards have decided that all ranks start again.
struct PeersRestart {
  bool after_failure = false;
  bool for_owner = false;
};
/// Every guard's job is gone, and its GPUs are cool.
struct PeersReady {};
/// Another guard's run is over.
struct PeerEnded {
  Outcome outcome;
};
/// One of the job's GPUs cannot be used again until it is reset.
struct NeedsReset {
  std::string text;
};

using Event =
    std::variant<Errand, NeedsReset, EndsAt, Checkpointed, Worked, keeper::Pulse, PeersKnown,
                 PeerProposes, PeersRestart, PeersReady, PeerEnded, Heats, Unguarded, Cancel, Tick,
                 HelperPresent, PeersWait, ArgumentsRefused, SignOfLife, Verdict, keeper::NoHandler,
                 keeper::CannotAsk, keeper::Queued, keeper::TurnCame, keeper::Asked, keeper::Saved,
                 keeper::SaveFailed, keeper::TrainersExited, keeper::Exited, keeper::Gone>;

struct Launch {
  bool resume = false;
  bool on_cpu = false;
  bool again_as_typed = false;  ///< The last attempt once more, without the resume arguments.
  bool after_failure = false;
};
/// Asks what a relaunch would lose.
struct Inspect {
  int number = 0;
  bool after_request = false;  ///< Of the trainers that were asked, which may have exited since.
  bool for_restart =
      false;  ///< The job is killed if there is no obstacle, so its peers must agree.
};
/// This guard's ranks are going, so all must start again.
struct RestartPeers {
  bool after_failure = false;
};
/// The owner pauses the job, which the other guards may not have heard yet.
struct ExcusePeers {};
struct AwaitPeers {};
struct LeavePeers {
  Outcome outcome;
};
struct StopPolling {};
struct Record {
  GuardEventKind kind{};
  std::optional<GpuHeat> reading;  ///< The one that brought it about.
};
struct Say {
  std::string text;
  bool warning = false;
};
using Action =
    std::variant<ErrandAnswer, Launch, Inspect, RestartPeers, ExcusePeers, AwaitPeers, LeavePeers,
                 keeper::PrintStacks, StopPolling, Record, Say, keeper::RequestCheckpoint,
                 keeper::SkipQueue, keeper::Withdraw, keeper::Freeze, keeper::Thaw, keeper::Kill,
                 keeper::SignalAll, keeper::Release>;

}  // namespace jobwarden::policy
