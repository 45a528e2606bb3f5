#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "model/samples/round.hpp"

namespace jobwarden {

/// One counter for a node, from those of parts that come and go: ports, disks, mounts. A series
/// needs all its parts at once, so a part that was there for a while would cost the others the
/// rest of the time.
class PartSum {
 public:
  /// `kind` names a part in notes, as "disk".
  PartSum(std::string counter, std::string kind)
      : counter_(std::move(counter)), kind_(std::move(kind)) {}

  /// Replaces the parts' readings in the round by a total that rises as they do.
  void add_up(Round& round);

 private:
  using Counts = std::map<std::string, std::uint64_t>;

  void note_changes(const Counts& now, Round& round) const;
  std::optional<std::uint64_t> advance(const Counts& now);

  std::string counter_;
  std::string kind_;
  std::optional<Counts> before_;
  std::uint64_t total_ = 0;
  bool held_back_ = false;
};

}  // namespace jobwarden
