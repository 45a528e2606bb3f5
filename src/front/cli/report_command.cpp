#include "front/cli/commands.hpp"
#include "front/cli/showing.hpp"
#include "front/cli/store_access.hpp"

namespace jobwarden {
namespace {

/// A config file describes the machine of today, so it does not overrule what a job was stored
/// with.
void choose_peak(const Settings& settings, OptionName option, std::optional<double>& peak) {
  if (!peak || settings.text_for_this_call(option)) peak = settings.positive(option);
}

}  // namespace

int report_command(const Settings& settings, const Operands& job) {
  Reports runs{find_stored_runs(settings, job.front())};
  if (settings.has("html")) note_newest_only(runs.jobs, job.front());
  JobReport& report = runs.jobs.front();
  choose_peak(settings, "peak-gflops", report.plots.peaks.gflops);
  choose_peak(settings, "peak-memory-gb-s", report.plots.peaks.memory_gb_s);
  show_reports(settings, runs);
  return 0;
}

}  // namespace jobwarden
