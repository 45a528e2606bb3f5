#pragma once

#include <functional>
#include <future>
#include <string>
#include <vector>

#include "base/os/environment.hpp"
#include "base/os/mailbox.hpp"
#include "base/os/signal_inbox.hpp"
#include "guard/policy/policy.hpp"
#include "guard/relaunch/command_line.hpp"

namespace jobwarden {

struct Supervision {
  Arguments command;
  Environment environment;
  GuardOptions guard;
  std::string helper_program = "/proc/self/exe";  ///< The jobwarden program.
  std::string sysroot = "/";
  bool use_terminal = true;
  std::optional<ProcessId> attached;  ///< The job's first process, if it is running already.

  /// Called as the job's time starts, to say how to sample it. Without it nothing is sampled.
  std::function<probe::StartSampling(const ClockAnchor& start)> start_sampling;
  int spool_overflow = -1;
  std::vector<CounterEvents> site_counters;
  probe::Role role = probe::Role::alone;
  bool release_counters = false;

  /// If set, is called when the job has ended well. Sampling goes on until its future is ready.
  std::function<std::future<void>()> sample_until;

  /// When the scheduler will end the job. Called often, once the job can make use of it, which is
  /// the argument, or somebody watches. Must not block.
  std::function<std::optional<Time>(bool)> scheduled_end;
  std::optional<Path> peer_folder;  ///< Shared with the guards of the step's other tasks.
  /// If set, gives a line to the agent's capper, or none.
  std::function<Descriptor()> reach_capper;

  /// Must not block.
  std::function<void(const policy::Say&)> say;

  /// If set, is told the guard's history and the job's fate as they change. Must not block.
  std::function<void(const GuardHistory&, const Fate&)> progress;
  /// If set, what the job's owner asks for arrives here.
  std::shared_ptr<Mailbox<Errand>> errands;
  /// If set, is told the status when that has news. Of the job it has only the times and the fate.
  /// Must not block.
  std::function<void(RunStatus)> show;
};

struct SupervisedRun {
  Outcome outcome;
  Span span;
  GuardHistory guard;
  Fate fate;
  bool made_progress = false;         ///< It has saved work that an earlier attempt had not.
  std::vector<std::string> warnings;  ///< Each was also said.
};

/// The signals that a supervisor acts on, for SignalInbox::catch_signals.
std::vector<int> supervised_signals(const GuardOptions& options);

/// Whether the job may be given this process's terminal. To be asked before catching signals: a
/// script's `&` leaves us in the foreground group, and shows only by ignoring SIGINT.
bool may_use_terminal();

/// Carries out the policy until the run is over. Throws Failure only before the first launch.
SupervisedRun supervise(const Supervision& supervision, const SignalInbox& signals);

}  // namespace jobwarden
