#include "analysis/report/watch_frame.hpp"

#include "analysis/report/painted_line.hpp"
#include "analysis/report/watch_gpus.hpp"

namespace jobwarden {
namespace {

using FrameLines = std::vector<std::string>;

/// How much of each job there is room for.
struct Room {
  std::size_t gpus;
  std::size_t findings;
  bool is_dense = false;
  bool has_progress = true;
};

std::string_view colour_of_doing(Doing doing) {
  if (doing == Doing::running) return "1;32";
  return doing == Doing::cooling || doing == Doing::waiting ? "1;33" : "1;36";
}

std::string title_line(const WatchedJob& watched, const FrameStyle& style) {
  const RunStatus& lead = watched.lead();
  const Job& job = lead.job;
  std::string times = format_duration(job.span.length());
  if (const auto left = lead.time_left()) times += fmt::format(", {} left", format_duration(*left));
  const std::string place =
      watched.all_tasks > 1 ? counted(watched.all_tasks, "task") : join(job.nodes, ",");
  const std::size_t times_at = style.columns - std::min(style.columns, width_of(times));

  PaintedLine line(style.columns, style.in_colour);
  line.add(fmt::format("{:9}", doing_name(lead.standing.doing)),
           colour_of_doing(lead.standing.doing));
  line.add(job.id, PaintedLine::kBold).add("  ");
  const std::string labels = (job.name ? *job.name + "  " : "") + "on " + place;
  if (times_at > line.used() + 4) line.add(clip(labels, times_at - line.used() - 2));
  if (times_at >= line.used()) line.pad_to(times_at).add(times);
  return line.text();
}

std::string why_in_words(const WatchedJob& watched) {
  if (watched.silent_for) {
    return fmt::format("No word for {}: it may be suspended, or its node down",
                       format_duration(*watched.silent_for));
  }
  const RunStatus& lead = watched.lead();
  std::string text = lead.standing.why;
  if (text.empty()) return "";
  text = lead.standing.doing == Doing::paused ? "Paused " + text : text;
  text.front() = static_cast<char>(std::toupper(text.front()));
  if (watched.all_tasks > 1) text += " on " + join(lead.job.nodes, ",");
  return lead.standing.is_frozen ? text + "; frozen, its GPU memory held" : text;
}

std::string progress_in_brief(const WatchedJob& watched) {
  const RunStatus& status = watched.furthest();
  std::vector<std::string> parts;
  if (status.step) parts.push_back(fmt::format("step {:.0f}", *status.step));
  if (const double rate = status.steps_per_s.value_or(-1); rate > 0 && rate < 0.5) {
    parts.push_back(format_duration(capped_seconds(1 / rate)) + " a step");
  } else if (rate >= 0) {
    parts.push_back(format_figure(rate) + " steps/s");
  }
  if (status.loss) parts.push_back(fmt::format("loss {:.4g}", *status.loss));
  std::optional<Duration> age;
  for (const RunStatus& task : watched.tasks) {
    if (const auto& saved = task.job.fate.last_checkpoint)
      age = std::min(age.value_or(Duration::max()), task.job.span.end - saved->time);
  }
  parts.push_back(age ? fmt::format("checkpoint {} ago", format_duration(*age))
                      : "no checkpoint seen");
  if (status.job.fate.retries > 0)
    parts.push_back(fmt::format("retry {}", status.job.fate.retries));
  return join(parts, " · ");
}

void add_finding_lines(std::span<const Finding> findings, std::size_t most, const FrameStyle& style,
                       FrameLines& lines) {
  constexpr auto kColours =
      name_values<Severity>(PaintedLine::kCyan, PaintedLine::kYellow, PaintedLine::kRed);
  if (findings.empty() || most == 0) return;
  if (findings.size() > most) {
    std::vector<std::string> rules;
    for (const Finding& finding : findings) rules.push_back(finding.rule);
    lines.push_back(PaintedLine(style.columns, style.in_colour)
                        .pad_to(2)
                        .add("! " + join(rules, ", "), kColours(findings.front().severity))
                        .text());
    return;
  }
  for (const Finding& finding : findings) {
    lines.push_back(PaintedLine(style.columns, style.in_colour)
                        .pad_to(2)
                        .add("! " + finding.rule, kColours(finding.severity))
                        .add(": " + finding.message)
                        .text());
  }
}

FrameLines job_lines(const WatchedJob& job, Room room, const FrameStyle& style) {
  FrameLines lines{title_line(job, style)};
  const auto add = [&](const std::string& text, std::string_view colour) {
    if (!text.empty())
      lines.push_back(
          PaintedLine(style.columns, style.in_colour).pad_to(2).add(text, colour).text());
  };
  if (!room.has_progress) return lines;
  add(why_in_words(job), job.silent_for ? PaintedLine::kRed : PaintedLine::kYellow);
  add(progress_in_brief(job), PaintedLine::kPlain);
  std::ranges::move(gpu_lines(job, room.gpus, room.is_dense, style), std::back_inserter(lines));
  if (job.tasks.size() < job.all_tasks && !room.is_dense)
    add(fmt::format("These are the first {} tasks; --once shows all.", job.tasks.size()),
        PaintedLine::kFaint);
  add_finding_lines(job.findings, room.findings, style, lines);
  return lines;
}

}  // namespace

std::vector<std::string> watch_frame(std::span<const WatchedJob> jobs, const FrameStyle& style) {
  constexpr std::size_t kAll = std::numeric_limits<std::size_t>::max();
  const auto remark = [&](const std::string& text) {
    return PaintedLine(style.columns, false).add(text).text();
  };
  if (jobs.empty()) return {remark("No job is running under jobwarden.")};
  FrameLines lines;
  for (const Room room : {Room{kAll, kAll},
                          {kAll, 1},
                          {32, 1},
                          {16, 1},
                          {12, 1},
                          {8, 1},
                          {6, 1},
                          {4, 1},
                          {2, 1},
                          {2, 1, true},
                          {1, 1, true},
                          {0, 1, true},
                          {0, 0, true, false}}) {
    lines.clear();
    for (const WatchedJob& job : jobs) {
      if (!lines.empty() && !room.is_dense) lines.emplace_back();
      std::ranges::move(job_lines(job, room, style), std::back_inserter(lines));
    }
    if (lines.size() <= style.rows) return lines;
  }
  lines.resize(std::max<std::size_t>(style.rows, 1) - 1);
  lines.push_back(remark("and " + counted(jobs.size() - lines.size(), "more job")));
  return lines;
}

}  // namespace jobwarden
