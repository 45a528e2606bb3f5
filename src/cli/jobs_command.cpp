#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/stored_jobs.hpp"
#include "core/text.hpp"
#include "report/job_list.hpp"
#include "report/json.hpp"

namespace jobwarden {
namespace {

Result<JobState> parse_state(std::string_view text) {
  if (const auto state = state_name.parse(text)) return *state;
  return because("expected one of {}, found {}",
                 join({state_name.names.begin(), state_name.names.end()}, ", "), excerpt(text));
}

}  // namespace

int jobs_command(const Settings& settings, const Operands& /*none*/) {
  const auto jobs = find_stored_jobs(settings, {.user = settings.text_for_this_call("user"),
                                                .project = settings.text_for_this_call("project"),
                                                .state = settings.parsed("state", parse_state),
                                                .limit = settings.count("limit")});
  const auto json = settings.text("json");
  const auto csv = settings.text("csv");
  if (json) or_throw(write_output(*json, to_json(jobs)));
  if (csv) or_throw(write_output(*csv, job_list_csv(jobs)));
  if (json != "-" && csv != "-") {
    or_throw(write_output("-", jobs.empty() ? "No jobs.\n" : job_list_text(jobs)));
  }
  return 0;
}

}  // namespace jobwarden
