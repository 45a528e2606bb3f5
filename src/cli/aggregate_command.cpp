#include "cli/commands.hpp"
#include "cli/recorded_jobs.hpp"
#include "cli/showing.hpp"

namespace jobwarden {

int aggregate_command(const Settings& settings, const Operands& paths) {
  show_reports(settings, aggregate_recordings(settings, paths));
  return 0;
}

}  // namespace jobwarden
