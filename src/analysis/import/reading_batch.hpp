#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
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

/// Readings as runs: each node's by themselves, in the order of their input.
class ReadingBatch {
 public:
  /// A node's place in a batch, which its reader keeps from one batch to the next.
  struct Node {
    std::string_view name;  ///< It has to stay where it is.
    std::size_t batch = 0;
    std::size_t place = 0;
  };

  /// Of the readings that follow.
  void set_node(Node& node) {
    put_back();
    if (std::exchange(node.batch, number_) != number_) {
      node.place = used_++;
      if (node.place == stretches_.size()) stretches_.emplace_back();
      stretches_[node.place].node = node.name;
    }
    open_ = &stretches_[node.place];
    std::swap(open_->words, words_);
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

  /// Calls visit(node, runs) for each node.
  void for_each_stretch(const auto& visit) const {
    for (const Stretch& stretch : std::span(stretches_).first(used_)) {
      const std::span words = &stretch == open_ ? words_ : stretch.words;
      if (!words.empty()) visit(stretch.node, words);
    }
  }

  void clear() {
    // A piece may be all one node's, and each place would come to have room for that.
    constexpr std::size_t kMostKeptWords = 1U << 18U;
    put_back();
    std::size_t kept = 0;
    for (Stretch& stretch : std::span(stretches_).first(std::exchange(used_, 0))) {
      stretch.words.clear();
      kept += stretch.words.capacity();
      if (kept > kMostKeptWords) stretch.words.shrink_to_fit();
    }
    ++number_;
    next_series_ = kNoRun;
  }

 private:
  static constexpr std::uint32_t kNoRun = ~0U;

  struct Stretch {
    std::string_view node;
    std::vector<std::uint64_t> words;
  };

  void put_back() {
    if (open_ != nullptr) std::swap(std::exchange(open_, nullptr)->words, words_);
  }

  void start_run(std::uint32_t series) {
    words_.push_back(time_.time_since_epoch().count());
    run_ = words_.size();
    words_.push_back(series);
  }

  std::vector<std::uint64_t> words_;  // Those of the open stretch.
  std::vector<Stretch> stretches_;
  Stretch* open_ = nullptr;
  std::size_t used_ = 0;
  std::size_t number_ = 1;
  Time time_;
  std::size_t run_ = 0;
  std::uint32_t next_series_ = kNoRun;
};

}  // namespace jobwarden
