#include "front/cli/commands.hpp"
#include "front/cli/measuring_settings.hpp"
#include "front/cli/showing.hpp"

namespace jobwarden {

int aggregate_command(const Settings& settings, const Operands& paths) {
  ProgressLine progress;
  const Reports reports = aggregate_recordings(recording_request_from(settings, paths, progress));
  progress.clear();
  show_reports(settings, reports);
  return 0;
}

}  // namespace jobwarden
