#include "guard/supervisor/progress_tally.hpp"

#include <algorithm>
#include <cmath>

#include "base/core/text.hpp"

namespace jobwarden {

using namespace std::chrono_literals;

void RisingCount::note(double value) {
  constexpr double kStridesThatARankMayLag = 3;
  if (latest_ && stride_ && value <= first_ &&
      value + kStridesThatARankMayLag * *stride_ < *latest_) {
    if (top_ >= highest_) longest_round_ = {first_.value_or(0), top_, in_earlier_rounds_};
    in_earlier_rounds_ += done_in_this_round();
    first_.reset();
    note_launch();
  } else if (longest_round_ && stride_ && value >= longest_round_->top &&
             value > top_ + kStridesThatARankMayLag * *stride_) {
    // That was no new training, but another count beside it, such as an epoch's batches.
    first_ = longest_round_->first;
    in_earlier_rounds_ = longest_round_->done_before;
    longest_round_.reset();
    interrupt();
  }
  if (!first_) first_ = top_ = value;
  if (!stride_ && value > *first_) stride_ = value - *first_;
  top_ = std::max(top_, value);
  highest_ = std::max(highest_, value);
  latest_ = std::max(latest_.value_or(value), value);
}

void RisingCount::date(Time time) {
  // Files are stamped in ticks of some milliseconds.
  constexpr Duration kShortestInterval = 250ms;
  if (!latest_) return;
  if (dated_ && time >= dated_->time) {
    const double gain = *latest_ - dated_->value;
    if (gain <= 0 || time - dated_->time < kShortestInterval) return;
    interval_ = time - dated_->time;
    rate_ = gain / to_seconds(interval_);
    timed_gain_ += gain;
    timed_ += interval_;
  }
  dated_ = {*latest_, time};
}

/// The first report stands for as much work as the second.
double RisingCount::done_in_this_round() const {
  return top_ - std::max(0.0, first_.value_or(0) - stride_.value_or(1));
}

Count RisingCount::total() const {
  if (!first_) return {};
  Count count{highest_};
  if (stride_ || *first_ <= 1) count.done = in_earlier_rounds_ + done_in_this_round();
  if (timed_ > Duration::zero()) count.per_second = timed_gain_ / to_seconds(timed_);
  return count;
}

std::optional<double> RisingCount::rate(Time now) const {
  if (!rate_ || !dated_) return std::nullopt;
  return now - dated_->time > 2 * interval_ + 2s ? 0 : *rate_;
}

void ProgressTally::read(std::string_view lines, Time written_at) {
  for (const auto line : ended_lines(lines)) read_line(line);
  steps_.date(written_at);
  tokens_.date(written_at);
}

void ProgressTally::read_line(std::string_view line) {
  constexpr double kLargestCount = 1e18;
  std::optional<double> tokens;
  for (std::string_view word : words(line)) {
    if (word.ends_with(',')) word.remove_suffix(1);
    const std::string key = lower_case(word.substr(0, word.find('=')));
    if (key != "step" && key != "tokens" && key != "loss") continue;
    const auto value = parse_number<double>(word.substr(std::min(key.size() + 1, word.size())));
    if (key == "loss" && value) {
      note_loss(*value);
    } else if (value && *value >= 0 && *value <= kLargestCount) {
      if (key == "step") steps_.note(*value);
      if (key == "tokens") tokens = value;
    } else if (!std::exchange(had_bad_value_, true)) {
      problems_.push_back(fmt::format(
          "the job's progress {} is not understood; a line is like step=5 loss=0.25 tokens=4096",
          excerpt(line)));
    }
  }
  if (tokens) note_tokens(*tokens);
}

void ProgressTally::note_loss(double loss) {
  loss_ = loss;
  if (std::isfinite(loss) || std::exchange(had_bad_loss_, true)) return;
  const auto step = steps_.latest();
  problems_.push_back(fmt::format("the job's loss became {}{}",
                                  std::isnan(loss) ? "NaN" : "infinite",
                                  step ? fmt::format(" at step {:.0f}", *step) : ""));
}

/// A count for each batch would pass for a total that has hardly grown.
void ProgressTally::note_tokens(double tokens) {
  constexpr int kEnoughDoubts = 3;
  const auto step = steps_.latest();
  const auto step_before = std::exchange(step_of_tokens_, step);
  if (const auto before = tokens_.latest(); before && (!step || step > step_before))
    reports_without_more_tokens_ =
        std::max(-kEnoughDoubts, reports_without_more_tokens_ + (tokens > *before ? -1 : 1));
  if (reports_without_more_tokens_ >= (step ? kEnoughDoubts : 100 * kEnoughDoubts) &&
      !std::exchange(tokens_are_no_total_, true)) {
    problems_.emplace_back(
        "the job's tokens do not rise with its steps, so they are left out; report the total so "
        "far");
  }
  tokens_.note(tokens);
}

void ProgressTally::interrupt() {
  steps_.interrupt();
  tokens_.interrupt();
}

void ProgressTally::note_launch() {
  steps_.note_launch();
  tokens_.note_launch();
}

Progress ProgressTally::total() const {
  return {steps_.total(), tokens_are_no_total_ ? Count() : tokens_.total(),
          loss_ && std::isfinite(*loss_) ? loss_ : std::nullopt};
}

std::optional<double> ProgressTally::token_rate(Time now) const {
  return tokens_are_no_total_ ? std::nullopt : tokens_.rate(now);
}

}  // namespace jobwarden
