#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "analysis/import/reading_batch.hpp"
#include "analysis/import/series_limits.hpp"
#include "base/os/scratch_file.hpp"
#include "model/samples/sample_set.hpp"

namespace jobwarden {

/// A job's readings, sorted by nothing but their node: in memory up to half a cap, then in a file.
/// They all go there if aggregating them needs the room.
class PackedReadings : public std::enable_shared_from_this<PackedReadings> {
 public:
  explicit PackedReadings(std::size_t memory_cap) : memory_cap_(memory_cap) {}

  /// The number is the same on every node. Any thread may ask.
  std::uint32_t number(std::string_view metric, std::string_view id, bool is_counter);

  /// Of the batches that follow. One file may not give a series two values at one time: unpacking
  /// then throws Failure. That is not checked if no file is ever started.
  void start_file(const std::string& name) { files_.push_back(name); }

  /// Throws Failure if the file cannot be written.
  void append(const ReadingBatch& batch);

  /// Its series are those of all nodes.
  SeriesCounts counts();

  /// The bits of the value that was appended last to this series of the node.
  std::optional<std::uint64_t> last_value(std::string_view node, std::uint32_t series) const;

  /// Ends the appending. Each node of `samples` then holds on to this.
  void hand_over(SampleSet& samples);

 private:
  using Page = std::vector<std::uint64_t>;

  struct Series {
    std::string metric;
    std::string id;
    bool is_counter;
  };

  struct Extent {
    std::uint64_t offset;
    std::size_t words;
  };

  struct FileStart {
    std::size_t file;
    std::size_t readings_before;
  };

  struct Node {
    std::vector<Extent> spilled;  // These come before the pages.
    std::vector<Page> pages;      // Each holds whole runs.
    std::size_t words_in_pages = 0;
    std::size_t readings = 0;
    std::uint32_t least_series = ~0U;
    std::uint32_t end_of_series = 0;
    Span span{Time::max(), Time::min()};
    std::vector<FileStart> files;
    // While the runs rise in time and then in series, no reading can be there twice.
    std::pair<Time, std::uint32_t> last_end{Time::min(), 0};
    bool is_in_order = true;
  };

  void append(Node& node, std::span<const std::uint64_t> runs);
  void spill();
  static PackedTracks estimate(const Node& node, std::size_t rows, bool has_counters);
  void for_each_page(const Node& node, const auto& visit) const;
  void unpack(std::string_view name, const Node& node, NodeSamples& into) const;
  class Unpacker;

  std::size_t memory_cap_;
  std::size_t memory_used_ = 0;
  ScratchFile file_;
  std::vector<std::string> files_;
  std::deque<std::string> node_names_;
  std::unordered_map<std::string_view, Node> nodes_;
  std::mutex numbering_;
  ByName<ByName<std::uint32_t>> numbers_;
  std::vector<Series> series_;
};

}  // namespace jobwarden
