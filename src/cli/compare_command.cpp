#include "cli/commands.hpp"
#include "cli/showing.hpp"
#include "cli/stored_jobs.hpp"
#include "report/comparison.hpp"
#include "report/json.hpp"

namespace jobwarden {

int compare_command(const Settings& settings, const Operands& jobs) {
  const JobReport a = find_stored_job(settings, jobs.front());
  const Comparison comparison = compare(a, find_stored_job(settings, jobs.back()));
  write_tables(settings, {.json = [&] { return to_json(comparison); },
                          .csv = [&] { return comparison_csv(comparison); },
                          .text = [&] { return comparison_text(comparison); }});
  return 0;
}

}  // namespace jobwarden
