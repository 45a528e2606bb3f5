#pragma once

#include <sys/types.h>

#include <algorithm>
#include <list>

#include "node/power/capper.hpp"
#include "node/power/power_caps.hpp"

namespace jobwarden {

/// The cappers that an agent runs for its node's jobs. They are outside the jobs, and so outlive
/// them.
class AgentCappers {
 public:
  explicit AgentCappers(std::string sysroot) : sysroot_(std::move(sysroot)) {}

  /// False if that user has too many already, or none can be started.
  bool start_for(int caller, uid_t user) {
    constexpr std::ptrdiff_t kMostPerUser = 32;
    forget_ended();
    if (std::ranges::count(served_, user, &Served::user) >= kMostPerUser) return false;
    try {
      served_.emplace_back(user, sysroot_, caller);
      return true;
    } catch (const Failure&) {
      return false;
    }
  }

  /// Puts back the limits of cappers that were killed.
  void tidy_up() {
    forget_ended();
    // Any capper begins with that.
    if (has_abandoned_caps(sysroot_) && start_for(-1, 0)) served_.pop_back();
  }

 private:
  struct Served {
    Served(uid_t whose, const std::string& sysroot, int caller)
        : user(whose), capper("/proc/self/exe", sysroot, caller) {}
    uid_t user;
    Capper capper;
  };

  void forget_ended() {
    served_.remove_if([](Served& served) { return served.capper.has_ended(); });
  }

  std::string sysroot_;
  std::list<Served> served_;
};

}  // namespace jobwarden
