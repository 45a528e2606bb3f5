#include <algorithm>
#include <mutex>

#include "analysis/report/chart_data.hpp"
#include "analysis/report/html.hpp"
#include "base/core/text.hpp"
#include "base/os/clock.hpp"
#include "front/web/frame.hpp"
#include "front/web/views.hpp"
#include "storage/cluster_store/requests.hpp"

namespace jobwarden {
namespace {

/// A worker then reads the whole job, so that is asked only when a chart would gain a point.
bool is_worth_a_refresh(const JobReport& report) {
  const Span span = report.job.span;
  return report.figures_from ||
         wall_now() - span.end > std::max<Duration>(std::chrono::seconds(30), span.length() / 180);
}

Time moment_in(const Question& question, const std::string& name, Span job) {
  const double seconds = parse_number<double>(question.query.last(name).value_or("")).value_or(-1);
  if (!(seconds >= 0))
    throw Failure(ErrorKind::refused, "{}: expected seconds since the job's start", name);
  return std::min(job.start + capped_seconds(seconds), job.end);
}

}  // namespace

HttpResponse job_view(const Question& question) {
  const JobReport report = question.job(question.query.last("job").value_or(""));
  const Job& job = report.job;
  const bool is_running = job.state == JobState::running;
  if (is_running && is_worth_a_refresh(report))
    question.visit.in_cluster_store([&](SqlConnection& store) { ask_for_refresh(store, job); });
  const std::string as_of =
      is_running ? fmt::format("As of {}. This page follows the job.",
                               question.options.zone.format(job.span.end, "%H:%M:%S %Z"))
                 : "";
  return framed_page(
      question.visit.visitor(), "./", "Job " + job.id,
      fmt::format(R"(<p id="live" class="note" data-job="{}"{}>{}</p>)",
                  html_value(job_reference(job)), is_running ? " data-running" : "", as_of) +
          job_page_body(report, question.options.catalogue, question.options.zone));
}

HttpResponse stretch_view(const Question& question) {
  const Job job = question.job(question.query.last("job").value_or("")).job;
  const Span stretch{moment_in(question, "from", job.span), moment_in(question, "to", job.span)};
  if (stretch.start >= stretch.end)
    throw Failure(ErrorKind::refused, "from must be before to, and within the job");
  // Raw readings take memory and time, and those who wait here would keep others from the store.
  static std::timed_mutex one_at_a_time;
  const std::unique_lock turn(one_at_a_time,
                              std::chrono::system_clock::now() + std::chrono::seconds(1));
  const auto report =
      turn ? question.options.stretch_of(question.visit, job, stretch) : std::nullopt;
  if (!report || report->plots.timelines.empty()) return {"null", kJsonType};
  return {chart_data(*report, question.options.catalogue, question.options.zone), kJsonType};
}

}  // namespace jobwarden
