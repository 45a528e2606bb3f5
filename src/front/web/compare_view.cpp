#include <algorithm>

#include "analysis/report/chart_data.hpp"
#include "analysis/report/comparison.hpp"
#include "analysis/report/markup.hpp"
#include "analysis/report/phrases.hpp"
#include "base/core/text.hpp"
#include "front/web/frame.hpp"
#include "front/web/views.hpp"

namespace jobwarden {
namespace {

/// As many as the charts have colours.
constexpr std::size_t kMostCompared = 8;

std::string compared_jobs(const Comparison& comparison, const TimeZone& zone) {
  std::string items;
  for (std::size_t at = 0; at < comparison.jobs.size(); ++at) {
    const Job& job = comparison.jobs[at];
    items +=
        fmt::format("<li><b class=\"letter series-{}\">{}</b> {} <b>{}</b> {}; started {}</li>",
                    at + 1, capital_of(at),
                    html_link(Fields{{"job", job_reference(job)}}.address("job"), "Job " + job.id),
                    html_text(labels_in_words(job), kWidestCell), html_text(outcome_in_words(job)),
                    html_text(origin_in_words(job, zone)));
  }
  return "<ul class=\"card plain\">" + items + "</ul>";
}

std::string compared_figures(const Comparison& comparison, const Catalogue& catalogue) {
  const std::size_t jobs = comparison.jobs.size();
  std::string heads = "<th>Figure<th class=\"text\">Unit";
  for (std::size_t at = 0; at < jobs; ++at) heads += "<th>" + capital_of(at);
  if (jobs == 2) heads += "<th>Change";
  std::string rows;
  for (const Difference& figure : comparison.figures) {
    if (!figure.statistic.empty() && figure.statistic != "median_avg") continue;
    const TableRow cells = difference_row(figure, 0, jobs);
    rows += fmt::format("<tr><th scope=\"row\">{}<td class=\"text\">{}",
                        figure.statistic.empty() ? in_plain_words(figure.name, true)
                                                 : html_metric(figure.name, catalogue),
                        html_text(cells[1]));
    for (const std::string& cell : std::span(cells).subspan(2)) rows += "<td>" + html_text(cell);
  }
  for (const auto& [rule, have_it] : comparison.findings) {
    rows += fmt::format("<tr><th scope=\"row\">{} <code>{}</code><td>",
                        html_text(in_plain_words(rule, true), kWidestCell),
                        html_text(rule, kWidestCell));
    for (const bool has_it : have_it)
      rows += has_it ? "<td><span class=\"badge warning\">found</span>" : "<td>–";
    if (jobs == 2) rows += "<td>";
  }
  return html_table("Figures", heads, rows) +
         "<p class=\"note\">A metric is given as its median, for one node, socket, CPU or GPU. "
         "A figure with * has another unit or scope than A's.</p>";
}

}  // namespace

HttpResponse compare_view(const Question& question) {
  const auto references = question.query.all("job");
  if (references.size() < 2 || references.size() > kMostCompared)
    throw Failure(ErrorKind::refused, "Choose from 2 to {} jobs in the list, to compare them.",
                  kMostCompared);
  std::vector<JobReport> reports;
  std::vector<std::string> curves;
  for (const std::string& reference : references) {
    JobReport& report = reports.emplace_back(question.job(reference));
    report.plots.heat_maps.clear();
    curves.push_back(chart_data(report, question.options.catalogue, question.options.zone));
  }
  const Comparison comparison = compare(reports);
  return framed_page(
      question.visit.visitor(), "./", "Compare",
      fmt::format(
          R"(<header><h1>Compare</h1></header>{}{}<section id="overlays"></section><script id="curves" type="application/json">[{}]</script>)",
          compared_jobs(comparison, question.options.zone),
          html_section("Figures", compared_figures(comparison, question.options.catalogue)),
          join(curves, ",")));
}

}  // namespace jobwarden
