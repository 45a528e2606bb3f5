#include "analysis/import/packed_readings.hpp"

#include <malloc.h>

#include <algorithm>
#include <bit>

#include "analysis/import/memory_need.hpp"
#include "base/core/text.hpp"
#include "model/samples/stowed_tracks.hpp"

namespace jobwarden {
namespace {

constexpr std::size_t kWordSize = sizeof(std::uint64_t);

bool have_same_series(const Run& one, const Run& other) {
  return one.first_series == other.first_series && one.values.size() == other.values.size();
}

template <class Value>
void append_column(std::vector<Reading<Value>>& readings, std::span<const Run> runs,
                   std::size_t column) {
  // Filling a resized vector would write all its memory twice.
  thread_local std::array<Reading<Value>, kRoundsAtOnce> few;
  Reading<Value>* reading = few.data();
  for (const Run& run : runs) {
    reading->time = run.time;
    reading->value =
        run.values.empty() ? std::nullopt : std::optional(std::bit_cast<Value>(run.values[column]));
    ++reading;
  }
  readings.insert(readings.end(), few.data(), reading);
}

}  // namespace

/// Turns a node's runs into tracks.
class PackedReadings::Unpacker {
 public:
  Unpacker(const std::vector<Series>& series, const Node& node, NodeSamples& into)
      : series_(series),
        least_series_(node.least_series),
        into_(into),
        destinations_(node.end_of_series - node.least_series),
        usual_size_(node.readings / destinations_.size() /
                    (node.is_in_order ? 1 : node.files.size())) {}

  /// The run's values have to stay where they are until flush().
  void add(const Run& run) {
    if (!alike_.empty() && (alike_.size() == kRoundsAtOnce || !have_same_series(alike_[0], run)))
      flush();
    alike_.push_back(run);
  }

  void flush() {
    if (alike_.empty()) return;
    for (std::size_t column = 0; column < std::max<std::size_t>(alike_[0].values.size(), 1);
         ++column) {
      const std::size_t number = alike_[0].first_series + column;
      auto& [counts, levels] = destinations_[number - least_series_];
      if (series_[number].is_counter) {
        if (counts == nullptr) counts = readings_in(into_.counters, series_[number]);
        append_column(*counts, alike_, column);
      } else {
        if (levels == nullptr) levels = readings_in(into_.gauges, series_[number]);
        append_column(*levels, alike_, column);
      }
    }
    alike_.clear();
  }

 private:
  /// Where a series' readings go; one of the two.
  struct Destination {
    std::vector<Reading<std::uint64_t>>* counts = nullptr;
    std::vector<Reading<double>>* levels = nullptr;
  };

  template <class Value>
  std::vector<Reading<Value>>* readings_in(ByName<ByName<Track<Value>>>& by_name,
                                           const Series& series) const {
    auto& readings = entry(entry(by_name, series.metric), series.id).readings;
    if (readings.empty()) readings.reserve(usual_size_);
    return &readings;
  }

  const std::vector<Series>& series_;
  std::uint32_t least_series_;
  NodeSamples& into_;
  std::vector<Destination> destinations_;
  std::size_t usual_size_;
  std::vector<Run> alike_;
};

std::uint32_t PackedReadings::number(std::string_view metric, std::string_view id,
                                     bool is_counter) {
  const std::scoped_lock lock(numbering_);
  auto& by_id = entry(numbers_, metric);
  const auto [found, is_new] =
      by_id.try_emplace(std::string(id), static_cast<std::uint32_t>(series_.size()));
  if (is_new) series_.push_back({std::string(metric), std::string(id), is_counter});
  return found->second;
}

SeriesCounts PackedReadings::counts() {
  const std::scoped_lock lock(numbering_);
  return {nodes_.size(), numbers_.size(), series_.size()};
}

void PackedReadings::append(const ReadingBatch& batch) {
  batch.for_each_stretch([&](std::string_view name, std::span<const std::uint64_t> runs) {
    const auto known = nodes_.find(name);
    append(known != nodes_.end() ? known->second : nodes_[node_names_.emplace_back(name)], runs);
  });
  if (memory_used_ > memory_cap_ / 2) spill();
}

void PackedReadings::append(Node& node, std::span<const std::uint64_t> runs) {
  if (node.files.empty() || node.files.back().file + 1 != files_.size())
    node.files.push_back({files_.size() - 1, node.readings});
  for_each_run(runs, [&](const Run& run) {
    node.span = {std::min(node.span.start, run.time), std::max(node.span.end, run.time)};
    const auto count = std::max(static_cast<std::uint32_t>(run.values.size()), 1U);
    node.readings += count;
    node.is_in_order = node.is_in_order && std::pair(run.time, run.first_series) >= node.last_end;
    node.last_end = {run.time, run.first_series + count};
    node.least_series = std::min(node.least_series, run.first_series);
    node.end_of_series = std::max(node.end_of_series, run.first_series + count);
  });
  // Pages grow with the node, so that thousands of small ones waste little.
  constexpr std::size_t kLeastWords = 32;
  constexpr std::size_t kMostWords = 8192;
  if (node.pages.empty() || node.pages.back().capacity() - node.pages.back().size() < runs.size()) {
    const std::size_t words = std::clamp(node.words_in_pages / 2, kLeastWords, kMostWords);
    // Most likely, the next stretches are as long as this one.
    node.pages.emplace_back().reserve((words + runs.size() - 1) / runs.size() * runs.size());
    memory_used_ += node.pages.back().capacity() * kWordSize + 2 * sizeof(Page);
  }
  node.pages.back().insert(node.pages.back().end(), runs.begin(), runs.end());
  node.words_in_pages += runs.size();
}

void PackedReadings::spill() {
  constexpr std::size_t kWordsAtOnce = 32'768;
  Page joined;
  for (auto& [name, node] : nodes_) {
    for (const Page& page : node.pages) {
      joined.insert(joined.end(), page.begin(), page.end());
      if (joined.size() < kWordsAtOnce && &page != &node.pages.back()) continue;
      node.spilled.push_back({file_.append(std::as_bytes(std::span(joined))), joined.size()});
      joined.clear();
    }
    node.pages.clear();
    node.words_in_pages = 0;
  }
  memory_used_ = 0;
}

void PackedReadings::for_each_page(const Node& node, const auto& visit) const {
  Page read;
  for (const auto [offset, words] : node.spilled) {
    read.resize(words);
    file_.read(offset, std::as_writable_bytes(std::span(read)));
    visit(read);
  }
  for (const Page& page : node.pages) {
    // Memory is much faster read in order than across runs; the copy is then in the cache.
    read = page;
    visit(read);
  }
}

std::optional<std::uint64_t> PackedReadings::last_value(std::string_view node,
                                                        std::uint32_t series) const {
  const auto known = nodes_.find(node);
  if (known == nodes_.end()) return std::nullopt;
  std::optional<std::uint64_t> last;
  const auto look_at = [&](const Run& run) {
    if (series == run.first_series) last.reset();
    if (series - run.first_series < run.values.size()) last = run.values[series - run.first_series];
  };
  for_each_page(known->second, [&](const Page& page) { for_each_run(page, look_at); });
  return last;
}

void PackedReadings::unpack(std::string_view name, const Node& node, NodeSamples& into) const {
  // Readings that are out of order are sorted file by file, which shows those that conflict.
  NodeSamples of_file;
  Unpacker unpacker(series_, node, node.is_in_order || files_.empty() ? into : of_file);
  auto file = node.files.begin();
  const auto end_file = [&] {
    unpacker.flush();
    sort_readings(of_file);
    if (!of_file.conflict.empty()) {
      throw Failure(
          "{}: readings conflict: on {}, {}; give each part an id of its own, or remove one",
          files_[file->file], printable(name), printable(of_file.conflict));
    }
    for_each_track(of_file, [&]<class Value>(auto& metric, auto& id, Track<Value>& track) {
      append_track(tracks_of_kind<Value>(into)[metric][id], std::exchange(track, {}));
    });
    ++file;
  };
  std::size_t readings = 0;
  for_each_page(node, [&](const Page& page) {
    for_each_run(page, [&](const Run& run) {
      if (file + 1 != node.files.end() && file[1].readings_before == readings) end_file();
      readings += std::max<std::size_t>(run.values.size(), 1);
      unpacker.add(run);
    });
    unpacker.flush();
  });
  end_file();
}

PackedTracks PackedReadings::estimate(const Node& node, std::size_t rows, bool has_counters) {
  const std::size_t series =
      std::min<std::size_t>(node.end_of_series - node.least_series, node.readings);
  const std::size_t length = node.readings / series;
  PackedTracks tracks = MemoryNeed::of_packed(
      {series, std::min(rows, series), node.readings, has_counters ? length : 0, length});
  tracks.span = node.span;
  tracks.kept_bytes += node.words_in_pages * kWordSize;
  return tracks;
}

void PackedReadings::hand_over(SampleSet& samples) {
  // A profile has a row for each metric, and for each GPU.
  std::size_t rows = 0;
  for (const auto& [metric, ids] : numbers_) rows += metric.starts_with("gpu_") ? ids.size() : 1;
  const bool has_counters = std::ranges::any_of(series_, &Series::is_counter);
  MemoryNeed need;
  for (const auto& [name, node] : nodes_)
    need.add_node(std::array{estimate(node, rows, has_counters)});
  if (need.least() > memory_cap_) spill();
  // Pages that any thread has freed would otherwise stay in that thread's arena.
  if (std::ranges::any_of(nodes_, [](const auto& node) { return !node.second.spilled.empty(); }))
    ::malloc_trim(0);
  for (const auto& [name, node] : nodes_) {
    PackedTracks tracks = estimate(node, rows, has_counters);
    tracks.unpack_into = [self = shared_from_this(), known_as = name, packed = &node](
                             NodeSamples& into) { self->unpack(known_as, *packed, into); };
    entry(samples.nodes, name).packed.push_back(std::move(tracks));
  }
}

}  // namespace jobwarden
