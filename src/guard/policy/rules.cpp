#include "guard/policy/rules.hpp"

namespace jobwarden::policy {

Way way_for(Cause cause, OnHot on_hot, bool relaunch_is_dear) {
  if (cause == Cause::cancel) return Way::signal;
  if (cause > Cause::owner) return Way::kill;
  if (on_hot == OnHot::freeze) return Way::freeze;
  if (cause == Cause::owner)
    return on_hot == OnHot::restart ? Way::kill_if_saved : Way::kill_on_proof;
  if (on_hot == OnHot::restart) return cause == Cause::heat ? Way::restart : Way::kill;
  if (cause == Cause::blindness) return Way::kill_if_saved;
  return relaunch_is_dear ? Way::save_and_freeze : Way::kill_on_proof;
}

bool may_ask(Way way, const Verdict& verdict) {
  return !verdict.must_not_ask && (verdict.obstacle.empty() || way >= Way::kill_if_saved);
}

bool is_pause(const ExitAfterRequest& exit, Way way, const Verdict& verdict,
              int checkpoint_signal) {
  const bool insists = always_kills(way);
  // A helper never exits on a request, but the save may crash, and its last checkpoint is whole.
  if (exit.on_helper) return exit.code != 0 && (insists || verdict.obstacle.empty());
  const bool orderly = is_orderly(exit.code, checkpoint_signal);
  if (!exit.acknowledged && !orderly) return insists;
  const bool saved = exit.acknowledged || verdict.wrote_checkpoint;
  return saved ? insists || verdict.resume_reaches : insists && exit.code != 0;
}

}  // namespace jobwarden::policy
