#include "front/cli/showing.hpp"

#include <unistd.h>

#include "analysis/report/html.hpp"
#include "analysis/report/job_list.hpp"
#include "analysis/report/json.hpp"
#include "analysis/report/text.hpp"
#include "base/core/text.hpp"
#include "front/cli/output.hpp"

namespace jobwarden {

void show_reports(const Settings& settings, const Reports& reports) {
  const auto json = settings.text("json");
  const auto html = settings.text("html");
  if (json && json == html)
    throw Failure("--json and --html cannot both write to {}", excerpt(*json));
  const Readers readers = readers_of(reports.jobs);
  if (html) {
    or_throw(write_output(
        *html, to_html(reports.jobs.front(), settings.catalogue(), settings.zone()), readers));
    if (!html_has_charts()) print_error(notice("the page has no charts: this build lacks uPlot"));
  }
  if (json != "-" && html != "-") {
    const TextStyle style{settings.zone(), wants_colour(STDOUT_FILENO), settings.is_on("all")};
    for (const auto& report : reports.jobs) {
      or_throw(
          write_output("-", (&report == reports.jobs.data() ? "" : "\n") + to_text(report, style)));
    }
    // Last, so that it stays on the screen.
    if (!reports.as_list && reports.jobs.size() > 1)
      or_throw(write_output("-", "\n" + runs_in_brief(reports.jobs, style.zone)));
  }
  if (!json) return;
  const std::span all(reports.jobs);
  or_throw(write_output(
      *json, reports.as_list ? to_json(all) : to_json(all.front(), all.subspan(1)), readers));
}

void write_tables(const Settings& settings, const Tables& tables) {
  const auto json = settings.text("json");
  const auto csv = settings.text("csv");
  if (json && json == csv)
    throw Failure("--json and --csv cannot both write to {}", excerpt(*json));
  if (json) stream_output(*json, tables.json_readers, tables.json);
  if (csv) stream_output(*csv, Readers::by_umask, tables.csv);
  if (json != "-" && csv != "-") or_throw(write_output("-", tables.text()));
}

}  // namespace jobwarden
