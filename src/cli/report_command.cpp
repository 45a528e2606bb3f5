#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/recorded_jobs.hpp"
#include "cli/stored_jobs.hpp"
#include "core/text.hpp"

namespace jobwarden {

int report_command(const Settings& settings, const Operands& job) {
  const std::string& id = job.front();
  const auto found = find_stored_jobs(
      settings, id == "last" ? JobFilter{.limit = 1} : JobFilter{.id = id, .limit = 2});
  if (found.empty() && id == "last") throw Failure("no job is stored yet");
  if (found.empty()) throw Failure("no job {} is stored; `jobwarden jobs` lists them", excerpt(id));
  show_reports(settings, {{found.front()}});
  if (found.size() > 1) {
    print_error(
        notice("this is the newest job with that id; --end TIME or --cluster picks another"));
  }
  return 0;
}

}  // namespace jobwarden
