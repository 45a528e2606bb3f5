#include "analysis/report/event_tables.hpp"

#include <algorithm>
#include <span>

#include "analysis/report/markup.hpp"
#include "analysis/report/phrases.hpp"
#include "base/core/text.hpp"
#include "model/job/pauses.hpp"

namespace jobwarden {
namespace {

/// The guards of a thousand nodes may all pause at once.
constexpr std::size_t kMostCauses = 3;

std::string heat_in_words(const GuardEvent& event) {
  if (!event.temp_c) return "heat";
  std::string text = fmt::format("{} at {:g} °C", event.sensor.value_or("core"), *event.temp_c);
  if (event.threshold_c) text += fmt::format(", threshold {:g} °C", *event.threshold_c);
  return text;
}

struct PauseStory {
  std::vector<std::string> causes;
  std::vector<std::string> gpus;
  std::string ending;

  void add(const GuardEvent& event, const Job& job) {
    using enum GuardEventKind;
    if (ends_a_pause(event)) {
      ending = event.kind == switch_to_cpu ? "moved to the CPU" : "resumed";
      return;
    }
    ending.clear();
    if (event.kind == pause) causes.push_back(heat_in_words(event));
    if (event.kind == critical) causes.push_back("critical: " + heat_in_words(event));
    if (event.kind == telemetry_lost) causes.emplace_back("no temperature could be read");
    if (event.kind == user_pause) causes.emplace_back("paused by its owner");
    gpus.push_back(gpu_of(event, job));
  }
};

/// A line for each, so that a GPU stands beside its cause.
std::string lines_in_cell(const std::vector<std::string>& lines) {
  std::vector<std::string> shown;
  for (const auto& line : std::span(lines).first(std::min(lines.size(), kMostCauses)))
    shown.push_back(line.empty() ? "–" : html_text(line));
  if (lines.size() > kMostCauses)
    shown.push_back(fmt::format("and {} more", lines.size() - kMostCauses));
  return join(shown, "<br>");
}

std::string pause_row(Span pause, const PauseStory& story, const Job& job, const TimeZone& zone) {
  const std::string_view unended = job.state == JobState::running ? "not yet" : "the job ended";
  return fmt::format(R"(<tr><th scope="row">{}<td class="text">{}<td>{}<td>{}<td>{}<td>{})"
                     "\n",
                     lines_in_cell(story.gpus), lines_in_cell(story.causes),
                     format_duration(pause.length()), format_duration(pause.start - job.span.start),
                     html_text(clock_time(pause.start, zone)),
                     story.ending.empty() ? unended : story.ending);
}

}  // namespace

std::string clock_time(Time time, const TimeZone& zone) {
  return zone.format(time, "%Y-%m-%d %H:%M:%S %Z");
}

std::string gpu_of(const GuardEvent& event, const Job& job) {
  if (!event.gpu) return "";
  return fmt::format("{}GPU {}", job.nodes.size() > 1 && event.node ? *event.node + " " : "",
                     *event.gpu);
}

std::string pause_table(const JobReport& report, const TimeZone& zone) {
  const Job& job = report.job;
  const std::vector<Span> pauses = pauses_of(report.guard, job.span);
  if (pauses.empty()) return "";
  std::vector<PauseStory> stories(pauses.size());
  std::vector<GuardEvent> events = report.guard.events;
  std::ranges::stable_sort(events, {}, &GuardEvent::time);
  for (const GuardEvent& event : events) {
    if (event.fault) continue;
    const Time time = std::max(job.span.start, std::min(event.time, job.span.end));
    // One pause may end at the very moment at which the next begins.
    const auto pause = ends_a_pause(event)
                           ? std::ranges::lower_bound(pauses, time, {}, &Span::end)
                           : std::ranges::upper_bound(pauses, time, {}, &Span::start) - 1;
    if (pause != pauses.end() && pause->contains(time))
      stories[pause - pauses.begin()].add(event, job);
  }
  std::string rows;
  for (std::size_t at = 0; at < std::min(pauses.size(), kMostListed); ++at)
    rows += pause_row(pauses[at], stories[at], job, zone);
  if (pauses.size() > kMostListed)
    rows += fmt::format("<tr><th>and {} more, in the JSON\n", pauses.size() - kMostListed);
  return fmt::format(
      R"(<div class="pauses">{}</div>{})",
      html_table("Pauses", R"(<th>GPU<th class="text">Cause<th>Length<th>After<th>Began at<th>End)",
                 rows),
      report.guard.simulated ? R"(<p class="note">The temperatures are SIMULATED.</p>)" : "");
}

std::string caps_and_faults(const JobReport& report, const TimeZone& zone) {
  std::vector<std::string> lines;
  lines.reserve(report.guard.cappings.size());
  for (const auto& capping : report.guard.cappings)
    lines.push_back(capping_in_words(capping, report.job));
  for (const auto& event : report.guard.events) {
    if (event.fault || event.kind == GuardEventKind::switch_to_cpu)
      lines.push_back(clock_time(event.time, zone) + ": " + event_in_words(event, report.job));
  }
  return html_list(lines);
}

}  // namespace jobwarden
