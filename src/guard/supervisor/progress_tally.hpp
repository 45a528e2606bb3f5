#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/core/time.hpp"
#include "model/job/progress.hpp"

namespace jobwarden {

/// Follows a number that the job counts up. Reports may skip values, and come from several ranks.
class RisingCount {
 public:
  void note(double value);
  /// The latest value was reported at this time.
  void date(Time time);
  /// The time until the next report is not one of work.
  void interrupt() {
    dated_.reset();
    rate_.reset();
  }
  void note_launch() {
    interrupt();
    latest_.reset();
  }

  Count total() const;
  std::optional<double> latest() const { return latest_; }
  /// Between the last reports; 0 once the next is long overdue.
  std::optional<double> rate(Time now) const;

 private:
  struct Dated {
    double value = 0;
    Time time;
  };

  struct Round {
    double first = 0;
    double top = 0;
    double done_before = 0;
  };

  double done_in_this_round() const;

  std::optional<double> first_;  // Of this round. A second training counts from the start again.
  double top_ = 0;               // Likewise.
  double highest_ = 0;
  double in_earlier_rounds_ = 0;
  std::optional<Round> longest_round_;  // Of the earlier ones.
  std::optional<double> stride_;
  std::optional<double> latest_;  // The highest of this launch and round.
  std::optional<Dated> dated_;
  std::optional<double> rate_;
  Duration interval_{};
  double timed_gain_ = 0;
  Duration timed_{};
};

/// What a job's lines of progress add up to. docs/steering.md has their format.
class ProgressTally {
 public:
  /// Whole lines, of which the last was written at that time.
  void read(std::string_view lines, Time written_at);
  void interrupt();
  void note_launch();

  Progress total() const;
  const RisingCount& steps() const { return steps_; }
  std::optional<double> token_rate(Time now) const;
  std::optional<double> loss() const { return loss_; }
  /// What was wrong with the lines. Each is given once.
  std::vector<std::string> take_problems() { return std::exchange(problems_, {}); }

 private:
  void read_line(std::string_view line);
  void note_loss(double loss);
  void note_tokens(double tokens);

  RisingCount steps_;
  RisingCount tokens_;
  std::optional<double> loss_;
  std::optional<double> step_of_tokens_;
  int reports_without_more_tokens_ = 0;  // Less those with more.
  bool tokens_are_no_total_ = false;
  bool had_bad_loss_ = false;
  bool had_bad_value_ = false;
  std::vector<std::string> problems_;
};

}  // namespace jobwarden
