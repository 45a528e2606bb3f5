#pragma once

#include <algorithm>
#include <set>

#include "node/gpu/gpu_driver.hpp"

namespace jobwarden {

/// Finds the faults of a job's GPUs.
class FaultWatch {
 public:
  /// Listens to all the machine's cards, since the job may yet turn up on any.
  void look(GpuDriver& driver, const std::vector<Gpu>& all, const std::vector<Gpu>& the_jobs,
            bool thoroughly) {
    // The driver can take long over a card's health, which seldom changes without an Xid.
    constexpr unsigned kLooksPerHealthCheck = 10;
    const std::vector<CardFault> xids = driver.take_xids(all);
    keep(xids, the_jobs);
    if (looks_++ % kLooksPerHealthCheck != 0 && xids.empty() && !thoroughly) return;
    for (const CardFault& xid : xids) health_.note_xid(xid.gpu, xid.fault);
    for (const Gpu& gpu : the_jobs) keep(health_.news_in(gpu.index, driver.health(gpu)), the_jobs);
  }

  /// A fault from before the job is held back until it is sure that the card is the job's.
  std::vector<CardFault> take(const std::vector<Gpu>& the_jobs, bool are_certain) {
    std::vector<CardFault> due;
    std::erase_if(untold_, [&](const CardFault& found) {
      const bool is_due = !found.was_there || (are_certain && is_among(found, the_jobs));
      if (is_due) due.push_back(found);
      return is_due;
    });
    return due;
  }

 private:
  static bool is_among(const CardFault& found, const std::vector<Gpu>& gpus) {
    return std::ranges::count(gpus, found.gpu, &Gpu::index) > 0;
  }

  void keep(const std::vector<CardFault>& faults, const std::vector<Gpu>& the_jobs) {
    std::set<std::pair<int, int>> kinds;
    for (const CardFault& found : faults) {
      if (is_among(found, the_jobs) && kinds.emplace(found.gpu, found.fault.code).second)
        untold_.push_back(found);
    }
  }

  HealthTracker health_;
  std::vector<CardFault> untold_;
  unsigned looks_ = 0;
};

}  // namespace jobwarden
