#include "app/recordings/import_jobs.hpp"
#include "front/cli/commands.hpp"
#include "front/cli/measuring_settings.hpp"
#include "front/cli/output.hpp"
#include "front/cli/showing.hpp"
#include "front/cli/store_access.hpp"
#include "storage/store/store_location.hpp"

namespace jobwarden {
namespace {

std::string_view phrase(Saved saved) {
  if (saved == Saved::unchanged) return "was already in";
  if (saved == Saved::extended) return "was added to its record in";
  return saved == Saved::added ? "is now in" : "replaced its earlier record in";
}

}  // namespace

int import_command(const Settings& settings, const Operands& paths) {
  const auto location = or_throw(StoreLocation::resolve(settings.text("store")));
  const Saving how = settings.is_on("replace") ? Saving::replacing : Saving::adding;
  ProgressLine progress;
  const RecordingRequest request = recording_request_from(settings, paths, progress);
  // Stored before anything is shown: `| head` must not end the import.
  std::string notices;
  const Reports reports =
      aggregate_for_import(request, recover_and_open(settings, request.job_id).all(), how,
                           [&](const std::string& text) { notices += notice(text); });
  progress.clear();
  std::size_t refused = 0;
  try {
    const auto store = location.open();
    for (const auto& report : reports.jobs) {
      try {
        notices +=
            notice(fmt::format("job {} {} {}", report.job.id, phrase(store->save(report, how)),
                               location.database().name()));
      } catch (const Failure& refusal) {
        if (refusal.kind() != ErrorKind::refused) throw;
        notices += notice(refusal.what());
        ++refused;
      }
    }
  } catch (const Failure&) {
    show_reports(settings, reports);
    throw;
  }
  if (refused < reports.jobs.size()) show_reports(settings, reports);
  print_error(notices);
  return refused == 0 ? 0 : 1;
}

}  // namespace jobwarden
