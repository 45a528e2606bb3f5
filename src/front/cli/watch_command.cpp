#include <csignal>

#include "analysis/report/json.hpp"
#include "analysis/report/painted_line.hpp"
#include "app/steer/watcher.hpp"
#include "base/os/signal_inbox.hpp"
#include "base/os/signals.hpp"
#include "front/cli/commands.hpp"
#include "front/cli/screen.hpp"
#include "node/process/terminal.hpp"

namespace jobwarden {
namespace {

std::vector<std::string> whole_screen(const std::vector<WatchedJob>& jobs, const TimeZone& zone) {
  FrameStyle style = Screen::style();
  const std::string keys = zone.format(wall_now(), "%H:%M:%S") + "  q quits";
  PaintedLine header(style.columns, style.in_colour);
  header.add("jobwarden watch · " + counted(jobs.size(), "job"), PaintedLine::kFaint).add(" ");
  header.pad_to(style.columns - std::min(style.columns, keys.size()))
      .add(keys, PaintedLine::kFaint);
  std::vector<std::string> lines;
  if (style.rows > 4) lines = {header.text(), ""};
  style.rows -= lines.size();
  std::ranges::move(watch_frame(jobs, style), std::back_inserter(lines));
  return lines;
}

/// True if it is the job that has ended, rather than the user's patience.
bool watch_live(Watcher& watcher, bool ends_with_job, const TimeZone& zone) {
  using namespace std::chrono_literals;
  constexpr int kRestPerWork = 200;
  SignalInbox signals;
  signals.catch_signals({SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGWINCH, SIGTSTP});
  auto screen = std::make_unique<Screen>();
  std::vector<WatchedJob> jobs;
  for (Duration due{};;) {
    const Duration began = thread_cpu_time();
    const bool is_due = monotonic_now() >= due;
    if (is_due) jobs = watcher.look(false);
    if (jobs.empty() && ends_with_job) return true;
    screen->draw(whole_screen(jobs, zone));
    if (is_due)
      due = monotonic_now() +
            std::clamp<Duration>((thread_cpu_time() - began) * kRestPerWork, 1s, 10s);
    wait_readable({signals.descriptor(), screen->keys()}, due - monotonic_now());
    if (screen->is_asked_to_quit()) return false;
    while (const auto signal = signals.next()) {
      if (is_cancellation(*signal)) return false;
      if (signal == SIGTSTP) {
        screen.reset();
        stop_as_by_terminal(false);
        screen = std::make_unique<Screen>();
      }
      screen->forget();
    }
  }
}

}  // namespace

int watch_command(const Settings& settings, const Operands& job) {
  // Each task that is watched writes its status every second.
  constexpr std::size_t kMostLiveTasks = 32;
  const auto json = settings.text("json");
  const bool is_live = !json && !settings.is_on("once") && Screen::is_available();
  Watcher::Options options{or_throw(StoreLocation::resolve(settings.text("store"))).spool_folder(),
                           job.empty() ? std::nullopt : std::optional(job.front()),
                           is_live ? kMostLiveTasks : std::numeric_limits<std::size_t>::max(),
                           settings.catalogue(), settings.rules()};
  Watcher watcher(std::move(options));
  if (is_live) {
    if (watch_live(watcher, !job.empty(), settings.zone()))
      or_throw(write_output("-", "The job has ended; `jobwarden jobs` lists it.\n"));
    return 0;
  }
  const std::vector<WatchedJob> jobs = watcher.look(true);
  if (json) or_throw(write_output(*json, to_json(jobs)));
  if (json != "-")
    or_throw(write_output("-", join(watch_frame(jobs, Screen::style_of_output()), "\n") + "\n"));
  return 0;
}

}  // namespace jobwarden
