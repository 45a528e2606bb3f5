#pragma once

#include <cstdint>

#include "guard/policy/guard_options.hpp"
#include "guard/policy/messages.hpp"

/// The decisions that need no memory.
namespace jobwarden::policy {

/// Why the job must not go on. A later one overrides an earlier. The first three can pass.
enum class Cause : std::uint8_t { heat, blindness, owner, switch_to_cpu, abort, cancel };

/// How it is stopped.
enum class Way : std::uint8_t {
  go_on,  ///< It saves, and is not stopped at all.
  freeze,
  save_and_freeze,
  kill_on_proof,  ///< That a relaunch loses nothing. Otherwise it is frozen.
  kill_if_saved,  ///< Otherwise it is frozen.
  restart,        ///< It is killed, saved or not, but a trainer that is starting gets its time.
  kill,           ///< It is killed, saved or not.
  signal          ///< It saves if it is known to, and then gets the signal that we got.
};

constexpr bool always_kills(Way way) { return way == Way::restart || way == Way::kill; }

Way way_for(Cause cause, OnHot on_hot, bool relaunch_is_dear);

/// Whether a trainer that stops after its save could end with this code.
constexpr bool is_orderly(int code, int checkpoint_signal) {
  return code == 0 || code == 128 + checkpoint_signal;
}

/// Whether to ask a trainer that is not on a helper. It may well exit after saving, so it is asked
/// only if that can be made good.
bool may_ask(Way way, const Verdict& verdict);

struct ExitAfterRequest {
  int code = 0;
  bool on_helper = false;
  bool acknowledged = false;
};

/// Whether the request caused the exit, and a relaunch makes that good. If not, it is the end.
bool is_pause(const ExitAfterRequest& exit, Way way, const Verdict& verdict, int checkpoint_signal);

}  // namespace jobwarden::policy
