#pragma once

#include <map>

#include "model/job/run_status.hpp"
#include "node/probe/probe_protocol.hpp"

namespace jobwarden {

/// Gathers what `watch` shows, and says when it is worth writing out. Times are the supervisor's.
class StatusBoard {
 public:
  void note_temperature(int gpu, std::optional<double> core_c, double pause_c);
  void note(const probe::GpuLoads& loads);
  /// Forgets the other cards: the job has turned out not to use them.
  void keep_only(const std::vector<int>& gpus);

  void note(const Errand& errand, Duration now);
  void note(const ErrandAnswer& answer, Duration now);

  bool is_watched(Duration now) const { return now < watched_until_; }
  /// Whether a second has begun, for which the recent values have been extended.
  bool tick(Duration now);
  Duration deadline() const { return std::min(tick_due_, fresh_at_.value_or(tick_due_)); }
  /// True once for each status that is to be written.
  bool is_due(Doing doing, int retries, Duration now);
  void fill(RunStatus& status) const;

 private:
  struct Card {
    probe::GpuLoad latest;
    GpuStatus shown;
  };
  struct DatedAnswer {
    ErrandAnswer answer;
    Duration given_at{};
  };

  std::map<int, Card> cards_;
  std::vector<DatedAnswer> answers_;
  std::vector<std::string> watchers_;
  std::optional<Duration> fresh_at_;  // When those are answered.
  Duration watched_until_{};
  Duration tick_due_{};
  Duration written_at_{};
  std::optional<std::pair<Doing, int>> written_;
  bool has_news_ = false;
};

}  // namespace jobwarden
