#include "analysis/report/usage_page.hpp"

#include <algorithm>

#include "analysis/report/html.hpp"
#include "analysis/report/markup.hpp"
#include "analysis/report/usage_table.hpp"
#include "base/core/text.hpp"

namespace jobwarden {
namespace {

std::string label_cells(const UsageRow& row, const std::string& address) {
  std::string cells;
  for (const auto& label : row.labels) {
    const std::string text = html_text(label.value_or("–"), kWidestCell);
    if (!cells.empty()) {
      cells += "<td class=\"text\">" + text;
    } else {
      cells = "<th scope=\"row\">" + (address.empty()
                                          ? text
                                          : fmt::format("<a href=\"{}\">{}</a>",
                                                        html_text(address, address.size()), text));
    }
  }
  return cells;
}

}  // namespace

std::string usage_tiles(const Usage& usage) {
  std::string tiles;
  for (const UsageColumn& column : usage_columns(usage)) {
    const std::string& total = column.cells.back();
    if (!column.title.empty() && total != "-") tiles += html_tile(column.title, total, "");
  }
  return "<div class=\"tiles\">" + tiles + "</div>\n";
}

std::string usage_html_table(const Usage& usage,
                             const std::function<std::string(const UsageRow&)>& address_of) {
  auto columns = usage_columns(usage);
  std::erase_if(columns, [](const UsageColumn& column) { return column.cells.back() == "-"; });
  std::string heads;
  for (const UsageKey key : usage.by) heads += "<th class=\"text\">" + usage_heading(key);
  for (const UsageColumn& column : columns)
    heads += fmt::format("<th>{}<br>{}", column.heading, column.unit);
  std::string rows;
  bool is_partial = false;
  const auto add_row = [&](const std::string& labels, std::size_t at) {
    rows += "<tr>" + labels;
    for (const UsageColumn& column : columns) {
      rows += "<td>" + html_text(column.cells[at]);
      is_partial = is_partial || column.cells[at].ends_with(kPartialMark);
    }
    rows += '\n';
  };
  for (std::size_t at = 0; at < usage.rows.size(); ++at)
    add_row(label_cells(usage.rows[at], address_of ? address_of(usage.rows[at]) : ""), at);
  if (usage.rows.size() > 1)
    add_row(fmt::format("<th scope=\"row\" colspan=\"{}\"><b>Total</b>", usage.by.size()),
            usage.rows.size());
  const auto if_shown = [&](std::string_view unit, const char* sentence) {
    return std::ranges::count(columns, unit, &UsageColumn::unit) > 0 ? sentence : "";
  };
  return html_table("Usage", heads, rows) +
         fmt::format(
             "<p class=\"note\">{}{}{}{}</p>\n",
             is_partial ? "* Leaves out jobs for which it is not known. " : "",
             if_shown("GPU-hours", "GPU-hours are wasted when no kernel runs. "),
             if_shown("% used", "Memory is the jobs' peak against their request. "),
             if_shown("assumed",
                      "The assumed energy is that of the nodes beside their sockets and GPUs."));
}

std::string usage_page(const Usage& usage, std::optional<Time> since, std::optional<Time> until,
                       const TimeZone& zone) {
  const auto day = [&](const char* word, std::optional<Time> time) {
    return time ? fmt::format(" {} {}", word, zone.format(*time, "%Y-%m-%d %H:%M %Z")) : "";
  };
  const std::string period =
      since || until ? "Jobs" + day("from", since) + day("until", until) : "All stored jobs";
  return offline_page(
      "Usage",
      fmt::format("<header><h1>Usage</h1><p>{}</p></header>\n{}<footer>Made by jobwarden.</footer>",
                  html_text(period),
                  usage.rows.empty()
                      ? "<p class=\"card\">No jobs.</p>"
                      : usage_tiles(usage) + html_section("In detail", usage_html_table(usage))),
      "");
}

}  // namespace jobwarden
