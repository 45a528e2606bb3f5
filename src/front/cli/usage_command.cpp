#include "analysis/report/json.hpp"
#include "analysis/report/usage_page.hpp"
#include "analysis/report/usage_table.hpp"
#include "base/core/text.hpp"
#include "front/cli/commands.hpp"
#include "front/cli/job_choice.hpp"
#include "front/cli/output.hpp"
#include "front/cli/showing.hpp"
#include "front/cli/store_access.hpp"

namespace jobwarden {

int usage_command(const Settings& settings, const Operands& /*none*/) {
  const JobFilter filter = job_filter_from(settings);
  const UsageKeys by = usage_keys_from(settings);
  const Tariff tariff = tariff_from(settings);
  const auto html = settings.text("html");
  if (html && (html == settings.text("json") || html == settings.text("csv")))
    throw Failure("--html and another format cannot both write to {}", excerpt(*html));
  const StoredJobs stored = recover_and_open(settings, {});
  note_mistyped_names(settings, filter, stored.all());
  Usage usage = stored.all().usage(filter, by, settings.zone());
  usage.tariff = tariff;
  // A run within a published job would count twice.
  if (depends_on_published(settings))
    log_line("these totals are of your own store alone; `jobs` also lists your published jobs");
  if (html)
    or_throw(write_output(*html, usage_page(usage, filter.since, filter.until, settings.zone())));
  write_tables(settings, {.json = [&](const Write& write) { write(to_json(usage)); },
                          .csv = [&](const Write& write) { write(usage_csv(usage)); },
                          .text = [&] { return html == "-" ? "" : usage_text(usage); }});
  return 0;
}

}  // namespace jobwarden
