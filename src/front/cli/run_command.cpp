#include <unistd.h>

#include "analysis/report/text.hpp"
#include "app/run/run_job.hpp"
#include "front/cli/commands.hpp"
#include "front/cli/console.hpp"
#include "front/cli/guard_settings.hpp"
#include "front/cli/measuring_settings.hpp"
#include "front/cli/output.hpp"

namespace jobwarden {
namespace {

std::uint64_t bytes_in(double megabytes) { return static_cast<std::uint64_t>(megabytes * 1e6); }

RunRequest run_request_from(const Settings& settings, const Operands& command) {
  const double days = settings.non_negative("keep-raw-days").value_or(30);
  // Apart, since GCC 12 frees a nested aggregate twice if a later member throws.
  const RunLabels labels{settings.text("job-id"), settings.text("cluster"),
                         settings.text("project"), settings.is_on("store-command")};
  return {
      .command = command,
      .labels = labels,
      .guard = guard_options_from(settings),
      .aggregate = aggregate_options_from(settings),
      .findings = finding_options_from(settings),
      .sample_step = settings.seconds("sample-interval-seconds").value_or(std::chrono::seconds(1)),
      .spool_cap = bytes_in(settings.positive("max-raw-mb").value_or(64)),
      .sysroot = settings.text("sysroot").value_or("/"),
      .release_counters = settings.is_on("release-counters"),
      .agent_spool = settings.text("spool-dir"),
      .store = StoreLocation::resolve(settings.text("store")),
      .json = settings.text("json"),
      .retention = {capped_seconds(days * 86'400),
                    bytes_in(settings.non_negative("keep-raw-mb").value_or(256))}};
}

}  // namespace

int run_command(const Settings& settings, const Operands& command) {
  const RunRequest request = run_request_from(settings, command);
  const TextStyle style{TimeZone::local(), wants_colour(STDERR_FILENO), settings.is_on("all")};
  Console console;
  return run_job(request, {[&](const std::string& text) { console.print(notice(text)); },
                           [&](const JobReport& report) {
                             console.print("\n" + to_text(report, style) + "\n");
                           }});
}

}  // namespace jobwarden
