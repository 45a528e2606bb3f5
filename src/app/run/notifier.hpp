#pragma once

#include <memory>

#include "app/run/run_request.hpp"
#include "model/job/run_status.hpp"

namespace jobwarden {

/// Has --notify's command tell the user what they would want to know of a run. Until the end, no
/// call waits.
class Notifier {
 public:
  Notifier(const RunRequest& request, const RunAudience& audience);
  Notifier(const Notifier&) = delete;
  Notifier& operator=(const Notifier&) = delete;
  /// Waits for up to ten seconds for the commands that are still running.
  ~Notifier();

  /// Begins to look for findings in that spool. The tasks of a step tell each thing once between
  /// them.
  void begin(const Path& spool, bool looks_for_findings);
  void note(const RunStatus& status);
  void note_end(const JobReport& report);

  class Desk;

 private:
  const RunAudience& audience_;
  std::shared_ptr<Desk> desk_;  // Null without a command.
};

}  // namespace jobwarden
