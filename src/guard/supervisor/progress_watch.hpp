#pragma once

#include <algorithm>
#include <cmath>

#include "base/os/clock.hpp"
#include "guard/supervisor/progress_file.hpp"
#include "node/probe/probe_protocol.hpp"

namespace jobwarden {

/// The supervisor's view of the job's progress, over all its launches.
class ProgressWatch {
 public:
  explicit ProgressWatch(const std::string& unique_name) : file_(unique_name) {}

  const std::string& path() const { return file_.path(); }
  ProgressTally& tally() { return tally_; }

  /// Returns the file for the launch to write to.
  std::string note_launch() {
    tally_.note_launch();
    return file_.prepare();
  }

  void note_gone() {
    file_.read_into(tally_);
    file_.end_last_line();
    file_.read_into(tally_);
  }

  /// The figures for the samples, if they have changed.
  std::optional<probe::JobFigures> look(bool job_is_held) {
    file_.read_into(tally_);
    if (job_is_held) tally_.interrupt();
    const auto loss = tally_.loss();
    probe::JobFigures now{tally_.steps().rate(wall_now()), tally_.token_rate(wall_now()),
                          loss && std::isfinite(*loss) ? loss : std::nullopt};
    // Until a new rate is known, it is that of the pause.
    if (!now.step_rate && figures_.step_rate) now.step_rate = 0;
    if (!now.token_rate && figures_.token_rate && tally_.total().tokens.highest) now.token_rate = 0;
    return std::exchange(figures_, now) == now ? std::nullopt : std::optional(now);
  }

  std::optional<double> step_rate() const { return figures_.step_rate; }

  /// Each total is written to the journal, so a long run's come ever more seldom.
  bool is_total_due(Duration age) {
    using namespace std::chrono_literals;
    if (age < total_due_) return false;
    total_due_ = age + std::clamp<Duration>(age / 100, 1s, 10min);
    return true;
  }

 private:
  ProgressFile file_;
  ProgressTally tally_;
  probe::JobFigures figures_;
  Duration total_due_{};
};

}  // namespace jobwarden
