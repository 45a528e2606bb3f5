#include <array>

#include "analysis/report/comparison.hpp"
#include "analysis/report/json.hpp"
#include "front/cli/commands.hpp"
#include "front/cli/showing.hpp"
#include "front/cli/stored_jobs.hpp"

namespace jobwarden {

int compare_command(const Settings& settings, const Operands& jobs) {
  const std::array both{find_stored_job(settings, jobs.front()),
                        find_stored_job(settings, jobs.back())};
  const Comparison comparison = compare(both.front(), both.back());
  write_tables(settings, {.json = [&](const Write& write) { write(to_json(comparison)); },
                          .csv = [&](const Write& write) { write(comparison_csv(comparison)); },
                          .text = [&] { return comparison_text(comparison); },
                          .json_readers = readers_of(both)});
  return 0;
}

}  // namespace jobwarden
