#include "analysis/import/gpu_sweeps.hpp"

#include <algorithm>

#include "base/core/text.hpp"

namespace jobwarden {
namespace {

using GpuRowList = std::vector<GpuRow>;

template <class Value>
Value middle_of(std::vector<Value> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

/// One way to cut the rows into sweeps: at each new block, and wherever they are `pause` apart.
class Sweeps {
 public:
  Sweeps(const GpuRowList& rows, Duration pause) : rows_(rows) {
    for (std::size_t at = 1; at < rows.size(); ++at) {
      const Duration gap = std::chrono::abs(rows[at].time - rows[at - 1].time);
      const bool starts = gap >= pause || rows[at].block != rows[at - 1].block;
      (starts ? gaps_between_ : gaps_within_).push_back(gap);
      if (starts) sizes_.push_back(0);
      ++sizes_.back();
    }
  }

  std::size_t count() const { return sizes_.size(); }
  std::size_t usual_size() const { return middle_of(sizes_); }
  bool are_mostly_alike() const {
    return 2 * std::ranges::count(sizes_, usual_size()) >= std::ssize(sizes_);
  }

  /// Otherwise the cuts are only the jitter of one card's readings.
  bool stand_apart() const {
    if (gaps_within_.empty() || gaps_between_.empty()) return true;
    // Jitter does not keep a rhythm, so many sweeps of one size need less of a pause.
    const bool keep_rhythm = count() >= 5 && odd_one() == nullptr;
    return middle_of(gaps_between_) >= (keep_rhythm ? 1.5 : 3) * middle_of(gaps_within_);
  }

  /// The first row of a sweep of another size. A logger may be stopped in the middle of one.
  const GpuRow* odd_one() const {
    const std::size_t usual = usual_size();
    std::size_t end = 0;
    for (const std::size_t size : sizes_) {
      end += size;
      const bool ends_log =
          end == rows_.size() || (rows_[end].block != rows_[end - 1].block && end > size &&
                                  rows_[end - size - 1].block == rows_[end - 1].block);
      if (size > usual || (size < usual && !ends_log)) return &rows_[end - size];
    }
    return nullptr;
  }

  std::vector<std::size_t> places() const {
    std::vector<std::size_t> places;
    for (const std::size_t size : sizes_) {
      for (std::size_t place = 0; place < size; ++place) places.push_back(place);
    }
    return places;
  }

 private:
  const GpuRowList& rows_;
  std::vector<std::size_t> sizes_{1};
  std::vector<Duration> gaps_between_;
  std::vector<Duration> gaps_within_;
};

[[noreturn]] void refuse_sweep(const GpuRow& row, const std::string& file) {
  throw Failure(
      "{}:{}: the rows do not name their GPU, and from here on their order does not tell it "
      "either; add index or uuid to --query-gpu",
      file, row.line);
}

std::vector<std::size_t> places_by_time(const GpuRowList& rows, const std::string& file) {
  // Rows that are this close are one query's, even if there is no second sweep to compare.
  constexpr Duration kSurelyOneSweep = std::chrono::milliseconds(10);
  // Rows a second apart are what `nvidia-smi -l 1` gives for one card.
  constexpr Duration kLongestPause = std::chrono::milliseconds(900);
  const GpuRow* odd = &rows.front();
  for (Duration pause = kLongestPause; pause > std::chrono::milliseconds(2);
       pause = pause * 3 / 4) {
    const Sweeps sweeps(rows, pause);
    if (sweeps.usual_size() > kMostGpusInSweep || !sweeps.stand_apart() ||
        (sweeps.count() == 1 && pause > kSurelyOneSweep))
      continue;
    odd = sweeps.odd_one();
    if (odd == nullptr) return sweeps.places();
    if (sweeps.usual_size() > 1 && sweeps.are_mostly_alike()) break;
  }
  refuse_sweep(*odd, file);
}

/// A loop that runs nvidia-smi anew prints the header before each sweep.
std::vector<std::size_t> places_by_block(const GpuRowList& rows) {
  const Sweeps sweeps(rows, Duration::max());
  if (sweeps.count() > 1 && sweeps.usual_size() <= kMostGpusInSweep && sweeps.odd_one() == nullptr)
    return sweeps.places();
  return std::vector<std::size_t>(rows.size());
}

std::vector<std::size_t> places_by_model(const GpuRowList& rows, const std::string& file) {
  const GpuRow* furthest = &rows.front();
  for (std::size_t cards = 1; cards <= std::min(kMostGpusInSweep, rows.size()); ++cards) {
    std::size_t at = cards;
    while (at < rows.size() && rows[at].model == rows[at - cards].model) ++at;
    if (at < rows.size()) {
      furthest = std::max(furthest, &rows[at]);
      continue;
    }
    std::vector<std::size_t> places(rows.size());
    for (at = 0; at < rows.size(); ++at) places[at] = at % cards;
    return places;
  }
  refuse_sweep(*furthest, file);
}

}  // namespace

std::vector<GpuRows> split_by_place(const GpuRows& all, bool have_times, const std::string& file) {
  const GpuRowList rows = all.rows();
  auto places = have_times ? places_by_time(rows, file) : places_by_block(rows);
  if (std::ranges::max(places) == 0) places = places_by_model(rows, file);
  std::vector<GpuRows> cards;
  std::map<std::pair<std::size_t, std::uint32_t>, std::size_t> by_place_and_model;
  std::size_t at = 0;
  all.for_each([&](const GpuRow& row, std::span<const double> values) {
    const auto [known, is_new] =
        by_place_and_model.try_emplace({places[at], row.model}, cards.size());
    if (is_new) cards.emplace_back(all.shelf(), "", std::to_string(places[at]));
    cards[known->second].add(row, values);
    ++at;
  });
  std::ranges::for_each(cards, &GpuRows::shelve);
  return cards;
}

}  // namespace jobwarden
