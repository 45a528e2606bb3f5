#include "front/cli/commands.hpp"
#include "front/cli/measuring_settings.hpp"
#include "front/cli/prometheus_settings.hpp"
#include "front/cli/showing.hpp"

namespace jobwarden {

int aggregate_command(const Settings& settings, const Operands& paths) {
  ProgressLine progress;
  RecordingRequest request = recording_request_from(settings, paths, progress);
  if (paths.empty()) {
    request.prometheus = prometheus_from(settings);
    if (!request.prometheus)
      throw Failure(
          "aggregate needs a PATH or --prometheus, as in: jobwarden aggregate samples.csv");
  } else if (settings.text_for_this_call("prometheus")) {
    throw Failure("aggregate takes either files or --prometheus");
  }
  const Reports reports = aggregate_recordings(request);
  progress.clear();
  show_reports(settings, reports);
  return 0;
}

}  // namespace jobwarden
