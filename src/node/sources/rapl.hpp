#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/os/files.hpp"
#include "model/samples/round.hpp"

namespace jobwarden {

/// The energy of each socket, from the powercap files that Intel and AMD share. The hardware's
/// counter wraps within minutes, so the wraps are added up here.
class Rapl {
 public:
  Rapl(const Path& sysroot, std::string_view cpu_vendor);

  /// The longest time between two calls of keep_up() or sample() in which no wrap is missed.
  std::optional<Duration> longest_pause() const;

  /// `now` is monotonic.
  void keep_up(Duration now);
  void sample(Round& round);

 private:
  struct Package {
    Path counter;
    std::string id;
    std::uint64_t range = 0;
    Result<std::uint64_t> total = 0;
    std::uint64_t sum = 0;
    std::optional<std::uint64_t> last;
    Duration read_at{};
  };

  std::vector<Package> packages_;
  std::optional<Absence> absence_;
};

}  // namespace jobwarden
