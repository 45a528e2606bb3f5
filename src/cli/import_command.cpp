#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/recorded_jobs.hpp"
#include "cli/showing.hpp"
#include "store/store_location.hpp"

namespace jobwarden {
namespace {

std::string_view phrase(Saved saved) {
  if (saved == Saved::unchanged) return "was already in";
  return saved == Saved::added ? "is now in" : "replaced its earlier record in";
}

}  // namespace

int import_command(const Settings& settings, const Operands& paths) {
  const auto location = or_throw(StoreLocation::resolve(settings.text("store")));
  const auto reports = aggregate_recordings(settings, paths);
  // Stored before anything is shown: `| head` must not end the import.
  std::string notices;
  try {
    const auto store = location.open();
    for (const auto& report : reports.jobs) {
      notices += notice(fmt::format("job {} {} {}", report.job.id, phrase(store->save(report)),
                                    location.database().name()));
    }
  } catch (const Failure&) {
    show_reports(settings, reports);
    throw;
  }
  show_reports(settings, reports);
  print_error(notices);
  return 0;
}

}  // namespace jobwarden
