#include "guard/supervisor/supervisor.hpp"

#include "base/os/signals.hpp"
#include "guard/supervisor/supervisor_loop.hpp"

namespace jobwarden {

std::vector<int> supervised_signals(const GuardOptions& options) {
  return {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGUSR1, SIGUSR2, options.checkpoint_signal};
}

bool may_use_terminal() { return !is_ignored(SIGINT); }

SupervisedRun supervise(const Supervision& supervision, const SignalInbox& signals) {
  return Supervisor(supervision, signals).run();
}

}  // namespace jobwarden
