#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/core/time.hpp"

namespace jobwarden {

/// Readings of one node at one time, of series with consecutive numbers. In a file that is in time
/// order that is all the node's, so a reading takes little more than its value's 8 bytes.
struct Run {
  static constexpr std::size_t kHeadWords = 2;

  Time time;
  std::uint32_t first_series = 0;
  /// The bits of counts or of doubles. None stands for one missing reading.
  std::span<const std::uint64_t> values;
};

/// `words` holds runs: the time; the first series, and above it the number of values; the values.
void for_each_run(std::span<const std::uint64_t> words, const auto& visit) {
  while (!words.empty()) {
    const Run run{Time(Duration(words[0])), static_cast<std::uint32_t>(words[1]),
                  words.subspan(Run::kHeadWords, words[1] >> 32U)};
    visit(run);
    words = words.subspan(Run::kHeadWords + run.values.size());
  }
}

/// Readings in the order of their input, as runs.
class ReadingBatch {
 public:
  /// Of the readings that follow. The name has to stay where it is.
  void set_node(std::string_view name) {
    stretches_.push_back({name, words_.size()});
    next_series_ = kNoRun;
  }

  void set_time(Time time) {
    time_ = time;
    next_series_ = kNoRun;
  }

  [[gnu::always_inline]] void add(std::uint32_t series, std::uint64_t value) {
    if (series != next_series_) start_run(series);
    words_.push_back(value);
    words_[run_] += std::uint64_t{1} << 32U;
    next_series_ = series + 1;
  }

  void add_missing(std::uint32_t series) {
    start_run(series);
    next_series_ = kNoRun;
  }

  /// Calls visit(node, runs) for each stretch of one node's readings.
  void for_each_stretch(const auto& visit) const {
    for (std::size_t at = 0; at < stretches_.size(); ++at) {
      const auto [node, start] = stretches_[at];
      const std::size_t end = at + 1 < stretches_.size() ? stretches_[at + 1].start : words_.size();
      if (end > start) visit(node, std::span(words_).subspan(start, end - start));
    }
  }

  void clear() {
    words_.clear();
    stretches_.clear();
    next_series_ = kNoRun;
  }

 private:
  static constexpr std::uint32_t kNoRun = ~0U;

  struct Stretch {
    std::string_view node;
    std::size_t start;
  };

  void start_run(std::uint32_t series) {
    words_.push_back(time_.time_since_epoch().count());
    run_ = words_.size();
    words_.push_back(series);
  }

  std::vector<std::uint64_t> words_;
  std::vector<Stretch> stretches_;
  Time time_;
  std::size_t run_ = 0;
  std::uint32_t next_series_ = kNoRun;
};

}  // namespace jobwarden
