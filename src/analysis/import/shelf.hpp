#pragma once

#include <memory>
#include <mutex>

#include "base/os/scratch_file.hpp"
#include "model/samples/stowed_tracks.hpp"

namespace jobwarden {

/// Where readings wait for their aggregation: in memory up to a limit, and the rest in a file.
/// Any thread may use it. Errors throw Failure.
class Shelf final : public WordStore, public std::enable_shared_from_this<Shelf> {
 public:
  explicit Shelf(std::size_t memory_bytes) : most_pages_(memory_bytes / (kPageWords * 8)) {}

  /// Returns where they are.
  std::size_t put(std::span<const std::uint64_t> words);
  void read(std::size_t first, std::span<std::uint64_t> words) const override;
  std::size_t bytes_in_memory() const;

  /// Moves the track's own readings, which are sorted, to the end of its stowed ones.
  template <class Value>
  void stow(Track<Value>& track);
  void stow(NodeSamples& node);

 private:
  static constexpr std::size_t kPageWords = 32'768;

  std::size_t most_pages_;
  mutable std::mutex mutex_;
  std::vector<std::vector<std::uint64_t>> kept_;  // The first pages. The next are in the file,
  std::vector<std::uint64_t> open_;               // and the last is not full yet.
  std::size_t full_pages_ = 0;
  ScratchFile file_;
};

}  // namespace jobwarden
