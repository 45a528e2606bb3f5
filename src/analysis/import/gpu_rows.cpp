#include "analysis/import/gpu_rows.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>

#include "base/core/stable_hash.hpp"
#include "base/core/text.hpp"

namespace jobwarden {
namespace {

// A row's words: its time; its line and model; its block and dates; and then its values.
constexpr std::size_t kRowHead = 3;
constexpr unsigned kLineBits = 40;
constexpr std::size_t kRowsOfChunk = 4096;

/// Of a row among its card's. A short one keeps the sorting within the memory that is estimated.
using Position = std::uint32_t;

std::size_t line_of(const GpuRows& card, std::size_t position) {
  std::size_t line = 0;
  std::size_t at = 0;
  card.for_each([&](const GpuRow& row, auto /*values*/) {
    if (at++ == position) line = row.line;
  });
  return line;
}

/// The rows' positions in time order. A run is a stretch of rows with rising times; two runs may
/// share some time only if they say the same of it.
std::vector<Position> order_in_time(const std::vector<Time>& times,
                                    const std::vector<std::uint64_t>& digests, const GpuRows& card,
                                    const std::string& file) {
  std::vector<Position> order(times.size());
  std::iota(order.begin(), order.end(), 0);
  std::vector<Position> run_start(times.size());
  for (Position at = 1; at < times.size(); ++at)
    run_start[at] = times[at] > times[at - 1] ? run_start[at - 1] : at;
  if (run_start.back() == 0) return order;

  std::ranges::stable_sort(order, {}, [&](Position at) { return times[at]; });
  std::vector<Position> kept;
  kept.reserve(order.size());
  std::set<std::size_t> open_runs;
  for (auto first = order.begin(); first != order.end();) {
    const std::span alike(first, std::find_if(first, order.end(), [&](Position at) {
                            return times[at] != times[*first];
                          }));
    for (const Position at : alike) open_runs.insert(run_start[at]);
    const auto is_repeat = [&](Position at) { return digests[*first] == digests[at]; };
    if (open_runs.size() > alike.size() || !std::ranges::all_of(alike, is_repeat)) {
      throw Failure(
          "{}:{}: from here GPU {} has other readings for the same time as before. Either the "
          "clock was set back (remove the rows that overlap), or the file joins several hosts' "
          "logs (give each as a file of its own)",
          file, line_of(card, *open_runs.rbegin()), printable(card.label));
    }
    for (const Position at : alike) {
      if (at + 1 == times.size() || run_start[at + 1] != run_start[at])
        open_runs.erase(run_start[at]);
    }
    kept.push_back(*first);
    first += std::ssize(alike);
  }
  return kept;
}

}  // namespace

void GpuRows::add(const GpuRow& row, std::span<const double> values) {
  if (values.size() != metrics_ || waiting_rows_ == kRowsOfChunk) {
    shelve();
    metrics_ = values.size();
    is_measured_.resize(std::max(metrics_, is_measured_.size()));
  }
  if (size_++ == 0) first_ = row;
  rises_ = rises_ && (size_ == 1 || row.time > last_.time);
  last_ = row;
  const std::size_t width = kRowHead + metrics_;
  if (waiting_.size() < (waiting_rows_ + 1) * width)
    waiting_.resize(std::max<std::size_t>(2 * waiting_rows_, 1) * width);
  std::uint64_t* word = &waiting_[waiting_rows_++ * width];
  *word++ = row.time.time_since_epoch().count();
  *word++ = row.line | std::uint64_t{row.model} << kLineBits;
  *word++ = row.block | std::uint64_t{row.dates_before} << 32U;
  std::memcpy(word, values.data(), values.size_bytes());
}

void GpuRows::shelve() {
  if (waiting_.empty()) return;
  const std::size_t width = kRowHead + metrics_;
  const std::size_t rows = std::exchange(waiting_rows_, 0);
  std::vector<std::uint64_t> columns(rows * width);
  for (std::size_t column = 0; column < width; ++column) {
    for (std::size_t row = 0; row < rows; ++row)
      columns[column * rows + row] = waiting_[row * width + column];
  }
  for (std::size_t metric = 0; metric < metrics_; ++metric) {
    const auto is_there = [](std::uint64_t word) {
      return !std::isnan(std::bit_cast<double>(word));
    };
    if (std::ranges::any_of(std::span(columns).subspan((kRowHead + metric) * rows, rows), is_there))
      is_measured_[metric] = 1;
  }
  chunks_.push_back(
      {shelf_->put(columns), rows, metrics_, {Time(Duration(columns[0])), last_.time}});
  waiting_ = std::vector<std::uint64_t>();
}

void GpuRows::for_each(
    const std::function<void(const GpuRow&, std::span<const double>)>& visit) const {
  std::vector<std::uint64_t> words;
  std::vector<double> values;
  for (const Chunk& chunk : chunks_) {
    words.resize(chunk.rows * (kRowHead + chunk.metrics));
    values.resize(chunk.metrics);
    shelf_->read(chunk.first_word, words);
    for (std::size_t row = 0; row < chunk.rows; ++row) {
      const auto word = [&](std::size_t column) { return words[column * chunk.rows + row]; };
      for (std::size_t metric = 0; metric < chunk.metrics; ++metric)
        values[metric] = std::bit_cast<double>(word(kRowHead + metric));
      visit({Time(Duration(word(0))), word(1) & ((std::uint64_t{1} << kLineBits) - 1),
             static_cast<std::uint32_t>(word(2)), static_cast<std::uint32_t>(word(2) >> 32U),
             static_cast<std::uint32_t>(word(1) >> kLineBits)},
            values);
    }
  }
}

std::vector<GpuRow> GpuRows::rows() const {
  std::vector<GpuRow> all;
  all.reserve(size_);
  for_each([&](const GpuRow& row, auto /*values*/) { all.push_back(row); });
  return all;
}

void GpuRows::set_times(const std::function<Time(const GpuRow&)>& time_of) {
  GpuRows timed(shelf_, uuid, label);
  for_each([&](GpuRow row, std::span<const double> values) {
    row.time = time_of(row);
    timed.add(row, values);
  });
  timed.shelve();
  *this = std::move(timed);
}

std::vector<double> GpuRows::column(std::size_t metric) const {
  std::vector<double> all;
  all.reserve(size_);
  for_each([&](const GpuRow& /*row*/, std::span<const double> values) {
    all.push_back(metric < values.size() ? values[metric] : NAN);
  });
  return all;
}

std::vector<GaugeTrack> GpuRows::tracks(std::span<const std::size_t> metrics,
                                        const std::string& file) const {
  std::vector<GaugeTrack> tracks(metrics.size());
  const auto has_all = [&](const Chunk& chunk) {
    return chunk.metrics > std::ranges::max(metrics);
  };
  // The usual case, in which the columns serve where they are.
  if (rises_ && chunks_.size() <= 1 + 4 * size_ / kRowsOfChunk &&
      std::ranges::all_of(chunks_, has_all)) {
    for (std::size_t at = 0; at < metrics.size(); ++at) {
      tracks[at].stowed.reserve(chunks_.size());
      for (const Chunk& chunk : chunks_) {
        tracks[at].stowed.push_back({shelf_,
                                     chunk.first_word + (kRowHead + metrics[at]) * chunk.rows,
                                     chunk.first_word, chunk.rows, chunk.span});
      }
    }
    return tracks;
  }
  std::vector<std::uint64_t> digests;
  std::vector<Time> times;
  digests.reserve(size_);
  times.reserve(size_);
  for_each([&](const GpuRow& row, std::span<const double> values) {
    times.push_back(row.time);
    StableHash digest;
    for (const double& value : values) {
      if (std::isnan(value)) continue;
      digest.add_word(&value - values.data());
      digest.add_word(std::bit_cast<std::uint64_t>(value));
    }
    digests.push_back(digest.value());
  });
  const auto order = order_in_time(times, std::exchange(digests, {}), *this, file);
  for (std::size_t at = 0; at < metrics.size(); ++at) {
    const std::vector<double> values = column(metrics[at]);
    for (const std::size_t row : order) {
      tracks[at].readings.push_back(
          {times[row], std::isnan(values[row]) ? std::nullopt : std::optional(values[row])});
      if (tracks[at].readings.size() == kRowsOfChunk) shelf_->stow(tracks[at]);
    }
    shelf_->stow(tracks[at]);
  }
  return tracks;
}

}  // namespace jobwarden
