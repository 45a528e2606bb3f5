#include <csignal>

#include "app/steer/steer.hpp"
#include "base/core/text.hpp"
#include "front/cli/commands.hpp"
#include "front/cli/output.hpp"
#include "storage/store/store_location.hpp"

namespace jobwarden {
namespace {

int run_errand(const Settings& settings, const Operands& job, ErrandKind kind,
               std::optional<Duration> length = std::nullopt) {
  const auto location = or_throw(StoreLocation::resolve(settings.text("store")));
  const auto jobs = running_jobs(location.spool_folder(), job.front());
  // Or an errand that nobody waits for any more could be done hours later.
  SignalInbox signals;
  signals.catch_signals({SIGINT, SIGTERM, SIGHUP});
  const SteeringResult result = steer(jobs, kind, length, signals);
  for (const std::string& line : result.lines) {
    result.succeeded ? or_throw(write_output("-", printable(line) + "\n")) : log_line(line);
  }
  return result.succeeded ? 0 : 1;
}

}  // namespace

int pause_command(const Settings& settings, const Operands& job) {
  return run_errand(settings, job, ErrandKind::pause, settings.seconds("for-seconds"));
}

int resume_command(const Settings& settings, const Operands& job) {
  return run_errand(settings, job, ErrandKind::resume);
}

int save_command(const Settings& settings, const Operands& job) {
  return run_errand(settings, job, ErrandKind::save);
}

int stop_command(const Settings& settings, const Operands& job) {
  return run_errand(settings, job, ErrandKind::stop);
}

}  // namespace jobwarden
