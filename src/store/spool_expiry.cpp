#include "store/spool_expiry.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <vector>

#include "os/clock.hpp"
#include "os/descriptor.hpp"

namespace jobwarden {
namespace {

struct Spool {
  Path path;
  Time modified;
  std::uint64_t size;
};

}  // namespace

bool is_held(const Path& spool) {
  const Descriptor file(::open(spool.c_str(), O_RDONLY | O_CLOEXEC));
  return ::flock(file.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

void hold_spool(int descriptor) { ::flock(descriptor, LOCK_EX | LOCK_NB); }

void expire_spools(const Path& folder, const SpoolRetention& retention) {
  std::vector<Spool> spools;
  for (const Path& path : entries_of(folder)) {
    struct stat status{};
    if (path.extension() != ".spool" || ::lstat(path.c_str(), &status) != 0) continue;
    const Time modified(std::chrono::seconds(status.st_mtim.tv_sec) +
                        Duration(status.st_mtim.tv_nsec));
    spools.push_back({path, modified, static_cast<std::uint64_t>(status.st_size)});
  }
  std::ranges::sort(spools, std::greater{}, &Spool::modified);
  const Time oldest_kept = wall_now() - retention.age;
  std::uint64_t newer_bytes = 0;
  for (const Spool& spool : spools) {
    newer_bytes += spool.size;
    const bool expired = spool.modified < oldest_kept || newer_bytes > retention.total_bytes;
    if (expired && !is_held(spool.path)) ::unlink(spool.path.c_str());
  }
}

}  // namespace jobwarden
