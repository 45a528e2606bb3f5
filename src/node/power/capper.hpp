#pragma once

#include <string>

#include "base/os/helper_process.hpp"

/// The process that changes power limits for one run, and puts them back when the run hangs up.
///
/// The run says `take CARD`, `set CARD WATTS` and `free CARD`. The capper says `taken CARD LOWEST
/// PRESENT`, or else `later CARD REASON` or `never CARD REASON`, after which the card has its old
/// limit. These are words, since an agent's capper hears them from any user.
namespace jobwarden {

class Capper {
 public:
  /// With `caller`, it serves that socket, and only for the cards of the process behind it.
  /// Otherwise it serves channel(). Throws Failure.
  Capper(const std::string& program, const std::string& sysroot, int caller = -1);
  Capper(const Capper&) = delete;
  Capper& operator=(const Capper&) = delete;
  /// Waits a little for the old limits to be back.
  ~Capper();

  Channel& channel() { return helper_.channel; }
  bool has_ended() { return !helper_.channel.receive() && helper_.channel.closed(); }

 private:
  HelperProcess helper_;
};

/// The capper's main function.
void run_capper(Channel parent);

}  // namespace jobwarden
