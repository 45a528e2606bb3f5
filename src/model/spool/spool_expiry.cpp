#include "model/spool/spool_expiry.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <vector>

#include "base/os/clock.hpp"
#include "base/os/descriptor.hpp"
#include "model/spool/run_journal.hpp"
#include "model/spool/spool_names.hpp"

namespace jobwarden {
namespace {

struct Spool {
  Path path;
  Time modified;
  std::uint64_t size = 0;
};

void add_file(const Path& path, Spool& spool) {
  struct stat status{};
  if (::lstat(path.c_str(), &status) != 0) return;
  const Time modified(std::chrono::seconds(status.st_mtim.tv_sec) +
                      Duration(status.st_mtim.tv_nsec));
  spool.modified = std::max(spool.modified, modified);
  spool.size += static_cast<std::uint64_t>(status.st_size);
}

bool is_still_needed(const Path& path) {
  // One that is not alive waits for a reader to store it.
  const auto needs_it = [](const UnfinishedRun& run) {
    return run.alive || !run.options.cluster_stores_it;
  };
  if (path.extension() == kStepExtension)
    return std::ranges::any_of(unfinished_runs(path), needs_it);
  const auto run = unfinished_run(path);
  return is_held(path) || (run && needs_it(*run));
}

}  // namespace

bool is_held(const Path& spool) {
  const Descriptor file(::open(spool.c_str(), O_RDONLY | O_CLOEXEC));
  return ::flock(file.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

void hold_spool(int descriptor) { ::flock(descriptor, LOCK_EX | LOCK_NB); }

void expire_spools(const Path& folder, const SpoolRetention& retention) {
  std::vector<Spool> spools;
  for (const Path& path : entries_of(folder)) {
    if (path.extension() != kSpoolExtension && path.extension() != kStepExtension) continue;
    add_file(path, spools.emplace_back(Spool{path}));
    if (path.extension() != kStepExtension) continue;
    for (const Path& file : entries_of(path)) add_file(file, spools.back());
  }
  std::ranges::sort(spools, std::greater{}, &Spool::modified);
  const Time oldest_kept = wall_now() - retention.age;
  std::uint64_t newer_bytes = 0;
  for (const Spool& spool : spools) {
    newer_bytes += spool.size;
    const bool expired = spool.modified < oldest_kept || newer_bytes > retention.total_bytes;
    std::error_code ignored;
    if (expired && !is_still_needed(spool.path)) std::filesystem::remove_all(spool.path, ignored);
  }
}

}  // namespace jobwarden
