#include "front/web/job_table.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/report/markup.hpp"
#include "analysis/report/phrases.hpp"
#include "base/core/text.hpp"
#include "front/web/frame.hpp"

namespace jobwarden {
namespace {

std::string state_badge(const JobRow& row) {
  const JobState state = row.job.state;
  const std::string name = html_text(row.held_as.value_or(in_plain_words(state_name(state))));
  if (state == JobState::completed || state == JobState::unknown || state == JobState::cancelled)
    return fmt::format("<span class=\"quiet\">{}</span>", name);
  return fmt::format("<span class=\"badge {}\">{}</span>",
                     state == JobState::running ? "info running" : "critical", name);
}

std::string finding_badges(const JobRow& row, const Rules& rules) {
  constexpr std::size_t kMostBadges = 2;
  std::string badges;
  for (const std::string& name :
       std::span(row.findings).first(std::min(row.findings.size(), kMostBadges))) {
    const auto rule = std::ranges::find(rules.list, name, &Rule::name);
    badges +=
        fmt::format("<span class=\"badge {}\">{}</span> ",
                    severity_name(rule == rules.list.end() ? Severity::warning : rule->severity),
                    html_text(in_plain_words(name), kWidestCell));
  }
  return row.findings.size() > kMostBadges
             ? badges + fmt::format("<small>+{}</small>", row.findings.size() - kMostBadges)
             : badges;
}

std::string percent_meter(std::optional<double> percent) {
  if (!percent) return "<span class=\"quiet\">–</span>";
  return fmt::format(
      R"({0:.0f} % <meter min="0" max="100" value="{0:.0f}" aria-hidden="true"></meter>)",
      *percent);
}

std::string figure_heading(const JobFigure& figure, const Catalogue& catalogue) {
  if (figure.field) return in_plain_words(job_field_name(*figure.field), true);
  const std::string unit = figure_unit(figure, catalogue);
  return fmt::format(
      "{}{}<br><code>{}</code>", html_text(catalogue.title_of(figure.metric), kWidestCell),
      unit.empty() ? "" : ", " + html_text(unit), html_text(figure_name(figure), kWidestCell));
}

std::string job_headings(const Question& question, const JobTable& table, bool has_users,
                         bool has_gpus) {
  std::string heads;
  const auto add = [&](const JobFigure& figure, const std::string& markup, bool is_text = false) {
    heads += is_text ? "<th class=\"text\"" : "<th";
    if (table.sorted_by == nullptr) {
      heads += ">" + markup;
      return;
    }
    const bool is_sorted = table.sorted_by->order == figure;
    if (is_sorted)
      heads +=
          table.sorted_by->ascending ? R"( aria-sort="ascending")" : R"( aria-sort="descending")";
    const bool reverses = is_sorted && !question.choices()("reverse");
    const Fields query = question.query.with("page", "")
                             .with("sort", figure_name(figure))
                             .with("reverse", reverses ? "1" : "");
    heads += fmt::format("><a href=\"{}\">{}</a>", html_value(query.address("./")), markup);
  };
  add({JobField::id}, "Job", true);
  add({JobField::state}, "State", true);
  add({JobField::findings}, "Findings", true);
  for (const JobFigure& figure : table.figures)
    add(figure, figure_heading(figure, question.options.catalogue));
  if (has_users) add({JobField::user}, "User", true);
  add({JobField::start}, "Started");
  add({JobField::duration_s}, "Duration");
  add({JobField::nodes}, "Nodes");
  add({JobField::cpu_percent}, "CPUs busy");
  if (has_gpus) add({JobField::gpu_percent}, "GPUs busy");
  return heads;
}

std::string job_cell(const Job& job, bool can_be_chosen) {
  const std::string reference = job_reference(job);
  const std::string box =
      can_be_chosen
          ? fmt::format(
                R"(<label class="choose"><input type="checkbox" name="job" value="{}" aria-label="Compare job {}"></label>)",
                html_value(reference), html_text(job.id, kWidestCell))
          : "";
  return fmt::format("<th scope=\"row\">{}{} <small>{}</small>", box,
                     html_link(Fields{{"job", reference}}.address("job"), job.id, "", 24),
                     html_text(labels_in_words(job), 32));
}

}  // namespace

std::string job_table(const Question& question, const JobTable& table) {
  const TimeZone& zone = question.options.zone;
  const bool has_users = std::ranges::any_of(table.rows, [&](const JobRow& row) {
    return row.job.user != (question.visit.visitor().name ? question.visit.visitor().name
                                                          : table.rows.front().job.user);
  });
  const bool has_gpus = std::ranges::any_of(
      table.rows, [](const JobRow& row) { return row.efficiency.gpu_percent.has_value(); });
  std::string rows;
  Time as_of = Time::max();
  for (const JobRow& row : table.rows) {
    const Job& job = row.job;
    if (job.state == JobState::running) as_of = std::min(as_of, job.span.end);
    rows += fmt::format("<tr>{}<td class=\"text\">{}<td class=\"text wraps\">{}",
                        job_cell(job, table.sorted_by != nullptr), state_badge(row),
                        finding_badges(row, question.options.rules));
    for (const auto& figure : row.figures)
      rows += "<td>" + (figure && *figure == std::round(*figure) && std::abs(*figure) < 1e7
                            ? fmt::format("{:.0f}", *figure)
                            : format_figure(figure));
    if (has_users) rows += "<td class=\"text\">" + html_text(job.user.value_or("–"), 24);
    rows +=
        fmt::format("<td>{}<td>{}<td>{}<td>{}{}\n", zone.format(job.span.start, "%Y-%m-%d %H:%M"),
                    job.duration() ? format_duration(job.span.length()) : "–", row.nodes,
                    percent_meter(row.efficiency.cpu_percent),
                    has_gpus ? "<td>" + percent_meter(row.efficiency.gpu_percent) : "");
  }
  return html_table(table.label, job_headings(question, table, has_users, has_gpus), rows) +
         (as_of == Time::max()
              ? ""
              : fmt::format("<p class=\"note\">Running jobs are as of {} or later.</p>",
                            zone.format(as_of, "%Y-%m-%d %H:%M:%S %Z")));
}

}  // namespace jobwarden
