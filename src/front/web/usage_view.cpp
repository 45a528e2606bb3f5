#include <algorithm>

#include "analysis/report/markup.hpp"
#include "analysis/report/usage_page.hpp"
#include "analysis/report/usage_table.hpp"
#include "base/calendar/parse_time.hpp"
#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "base/os/clock.hpp"
#include "front/web/frame.hpp"
#include "front/web/job_table.hpp"

namespace jobwarden {
namespace {

constexpr int kMonthsInTrend = 6;
constexpr std::size_t kMostUsageRows = 200;

Result<Time> start_of_month(const std::string& month, const TimeZone& zone) {
  return parse_time(month + "-01", zone);
}

/// One person's, group's or centre's month.
class Month {
 public:
  explicit Month(const Question& question)
      : question_(question), zone_(question.options.zone), filter_(question.filter()) {
    const auto typed = question.query.last("month");
    const auto start = start_of_month(typed ? *typed : name_at(latest_end()), zone_);
    if (!start) throw Failure(ErrorKind::refused, "month: expected one such as 2026-03");
    filter_.since = start_ = *start;
    filter_.until = zone_.start_of_next_month(start_);
  }

  std::string name() const { return name_at(start_); }

  Usage totals() const {
    Usage usage = question_.store().usage(filter_, usage_keys_in(question_.choices()), zone_);
    usage.tariff = question_.options.tariff;
    return usage;
  }

  std::string form() const {
    const Fields query = question_.query.with("month", name());
    HtmlChoices keys{{"", "User"}};
    for (const UsageKey key :
         {UsageKey::project, UsageKey::partition, UsageKey::cluster, UsageKey::node_type})
      keys.emplace_back(usage_key_name(key), usage_heading(key));
    return fmt::format(
        R"(<form action="usage"><div class="fields">{}{}{}{}<button>Show</button><span class="pager">{}{}{}</span></div></form>)",
        html_input(query, "month", "Month", "2026-03", "month"), html_input(query, "user", "User"),
        html_input(query, "project", "Project"), html_select(query, "by", "A row for each", keys),
        html_link(address_of(start_ - Duration(1)), "Earlier", "button"),
        html_link(address_of(zone_.start_of_next_month(start_)), "Later", "button"),
        html_link(query.address("usage.csv"), "Download CSV", "button"));
  }

  std::string trend() const {
    std::vector<Time> starts{start_};
    while (starts.size() < kMonthsInTrend)
      starts.push_back(
          start_of_month(name_at(starts.back() - Duration(1)), zone_).value_or(Time()));
    std::ranges::reverse(starts);
    JobFilter longer = filter_;
    longer.since = starts.front();
    const Usage months = question_.store().usage(longer, {UsageKey::month}, zone_);
    return "<div class=\"trends\">" + bars(months, starts, "Node-hours", &UsageRow::node_hours) +
           bars(months, starts, "GPU-hours", &UsageRow::gpu_hours) +
           bars(months, starts, "CPUs busy, %", &UsageRow::cpu_percent) +
           bars(months, starts, "GPUs busy, %", &UsageRow::gpu_percent) + "</div>";
  }

  /// The jobs with the most of `figure`, among those that have any of `sign`.
  std::string worst_jobs(std::string_view title, JobField figure, JobField sign) const {
    JobFilter filter = filter_;
    filter.order = {figure};
    filter.conditions.push_back({{sign}, Relation::greater, 0});
    filter.limit = 10;
    const std::vector<JobFigure> figures{filter.order};
    const auto rows = question_.store().list(filter, figures);
    if (rows.empty()) return "";
    return html_section(title,
                        "<p class=\"note\">Each figure is of the whole job, with any part in "
                        "another month.</p>" +
                            job_table(question_, {title, rows, figures}));
  }

  /// Of the list of a row's jobs. Empty if no filter gives them.
  std::string jobs_of(const Usage& usage, const UsageRow& row) const {
    Fields query = question_.query.with("month", "")
                       .with("by", "")
                       .with("start", name() + "-01")
                       .with("end", name_at(zone_.start_of_next_month(start_)) + "-01");
    for (std::size_t at = 0; at < usage.by.size(); ++at) {
      const auto& label = row.labels[at];
      if (!label || usage.by[at] == UsageKey::node_type) return "";
      if (usage.by[at] != UsageKey::month)
        query = query.with(std::string(usage_key_name(usage.by[at])), *label);
    }
    return query.address("./");
  }

 private:
  std::string name_at(Time time) const { return zone_.format(time, "%Y-%m"); }
  std::string address_of(Time time) const {
    return question_.query.with("month", name_at(time)).address("usage");
  }

  Time latest_end() const {
    JobFilter newest = filter_;
    newest.limit = 50;
    newest.order = {JobField::end};
    newest.ascending = false;
    for (const JobRow& row : question_.store().list(newest, {})) {
      if (row.job.state != JobState::running) return row.job.span.end;
    }
    return wall_now();
  }

  std::string bars(const Usage& months, const std::vector<Time>& starts, std::string_view title,
                   PartialSum UsageRow::* figure) const {
    std::map<std::optional<std::string>, std::optional<double>> values;
    double most = title.ends_with('%') ? 100 : 0;
    for (const UsageRow& row : months.rows)
      most = std::max(most, (values[row.labels.front()] = (row.*figure).value).value_or(0));
    if (!(months.total.*figure).value || most == 0) return "";
    std::string columns;
    for (const Time start : starts) {
      const auto value = values[name_at(start)];
      const double height = 100 * value.value_or(0) / most;
      columns += fmt::format(
          R"(<a href="{}"{}><span>{}</span><svg viewBox="0 0 10 100" preserveAspectRatio="none" aria-hidden="true"><rect y="{:.1f}" width="10" height="{:.1f}"/></svg><small>{}</small></a>)",
          html_value(address_of(start)), start == start_ ? R"( aria-current="true")" : "",
          value ? format_figure(value) : "–", 100 - height, height, zone_.format(start, "%b"));
    }
    return fmt::format(
        R"(<figure class="card"><figcaption><b>{}</b></figcaption><div class="bars">{}</div></figure>)",
        title, columns);
  }

  const Question& question_;
  const TimeZone& zone_;
  JobFilter filter_;
  Time start_;
};

}  // namespace

HttpResponse usage_view(const Question& question) {
  const Month month(question);
  Usage usage = month.totals();
  std::string markup =
      fmt::format("<header><h1>Usage <span>in {}</span></h1></header>", month.name()) +
      month.form();
  if (usage.rows.empty()) {
    markup += R"(<p class="card empty">No job that has ended ran in this month.</p>)";
  } else {
    const bool is_cut = usage.rows.size() > kMostUsageRows;
    if (is_cut) usage.rows.resize(kMostUsageRows);
    markup +=
        usage_tiles(usage) +
        "<p class=\"note\">The totals have this month's part of each job that has ended.</p>" +
        html_section("Trend", month.trend()) +
        month.worst_jobs("The most wasted GPU-hours", JobField::wasted_gpu_hours,
                         JobField::wasted_gpu_hours) +
        month.worst_jobs("The largest jobs with findings", JobField::node_hours,
                         JobField::findings) +
        html_section("In detail",
                     usage_html_table(
                         usage, [&](const UsageRow& row) { return month.jobs_of(usage, row); }) +
                         (is_cut ? "<p class=\"note\">These are the largest; the CSV has all, and "
                                   "so has the total.</p>"
                                 : ""));
  }
  return framed_page(question.visit.visitor(), "usage", "Usage", markup);
}

HttpResponse usage_csv_view(const Question& question) {
  const Month month(question);
  return {usage_csv(month.totals()),
          "text/csv; charset=utf-8",
          200,
          {{"Content-Disposition",
            fmt::format("attachment; filename=\"usage-{}.csv\"", month.name())}}};
}

}  // namespace jobwarden
