#pragma once

#include <memory>

#include "base/os/background.hpp"
#include "guard/relaunch/launcher.hpp"

namespace jobwarden {

/// Answers the policy's Inspect. The keeper surveys the job first, so that the verdict follows all
/// that it had to tell. The files are then read on a thread that can be abandoned.
class Inspector {
 public:
  explicit Inspector(Launcher& launcher) : launcher_(launcher) {}

  keeper::Survey begin(policy::Inspect order) {
    latest_ = order;
    return {order.number};
  }

  void on(const keeper::Surveyed& surveyed) {
    const bool awaited = surveyed.number > 0 && surveyed.number == latest_.number;
    // After a request it is those who were asked that count.
    if (surveyed.number == 0 || (awaited && !latest_.after_request)) launcher_.note(surveyed);
    if (!awaited) return;
    if (latest_.after_request) launcher_.note_after_request(surveyed);
    start_detached([done = done_, facts = launcher_.facts(latest_.after_request),
                    number = latest_.number] { done->post(inspect(facts, number)); });
  }

  bool is_for_restart() const { return latest_.for_restart; }

  /// Readable when there is a verdict to take.
  int descriptor() const { return done_->descriptor(); }

  std::optional<policy::Verdict> take_verdict() {
    for (Inspection& inspection : done_->take_all()) {
      if (inspection.verdict.number != latest_.number) continue;
      policy::Verdict verdict = inspection.verdict;
      launcher_.note(std::move(inspection));
      return verdict;
    }
    return std::nullopt;
  }

 private:
  Launcher& launcher_;
  policy::Inspect latest_;
  std::shared_ptr<Mailbox<Inspection>> done_ = std::make_shared<Mailbox<Inspection>>(4);
};

}  // namespace jobwarden
