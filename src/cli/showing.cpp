#include "cli/showing.hpp"

#include <unistd.h>

#include "cli/output.hpp"
#include "core/text.hpp"
#include "report/html.hpp"
#include "report/json.hpp"
#include "report/text.hpp"

namespace jobwarden {

void show_reports(const Settings& settings, const Reports& reports) {
  const auto json = settings.text("json");
  const auto html = settings.text("html");
  if (json && json == html)
    throw Failure("--json and --html cannot both write to {}", excerpt(*json));
  if (html) {
    or_throw(write_output(*html, to_html(reports.jobs.front(), settings.catalogue())));
    if (!html_has_charts()) print_error(notice("the page has no charts: this build lacks uPlot"));
  }
  if (json != "-" && html != "-") {
    for (const auto& report : reports.jobs) {
      or_throw(write_output("-", (&report == reports.jobs.data() ? "" : "\n") +
                                     to_text(report, wants_colour(STDOUT_FILENO))));
    }
  }
  if (json)
    or_throw(write_output(*json,
                          reports.as_list ? to_json(reports.jobs) : to_json(reports.jobs.front())));
}

void write_tables(const Settings& settings, const Tables& tables) {
  const auto json = settings.text("json");
  const auto csv = settings.text("csv");
  if (json && json == csv)
    throw Failure("--json and --csv cannot both write to {}", excerpt(*json));
  if (json) or_throw(write_output(*json, tables.json()));
  if (csv) or_throw(write_output(*csv, tables.csv()));
  if (json != "-" && csv != "-") or_throw(write_output("-", tables.text()));
}

}  // namespace jobwarden
