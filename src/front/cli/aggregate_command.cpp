#include "front/cli/commands.hpp"
#include "front/cli/recorded_jobs.hpp"
#include "front/cli/showing.hpp"

namespace jobwarden {

int aggregate_command(const Settings& settings, const Operands& paths) {
  show_reports(settings, aggregate_recordings(settings, paths));
  return 0;
}

}  // namespace jobwarden
