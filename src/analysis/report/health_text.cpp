#include "analysis/report/health_text.hpp"

#include "analysis/report/layout.hpp"
#include "base/core/text.hpp"

namespace jobwarden {
namespace {

std::string how_long_ago(const Health& health, std::optional<Time> time) {
  return time ? format_duration(std::max(health.now - *time, Duration::zero())) + " ago" : "never";
}

std::string agents_in_words(const Health& health) {
  constexpr std::size_t kMostNamed = 20;
  if (health.agents == 0) return "none has sent samples";
  std::vector<std::string> silent;
  for (const auto& [node, last] : health.silent_agents) {
    if (silent.size() < kMostNamed)
      silent.push_back(fmt::format("{} ({})", node, how_long_ago(health, last)));
  }
  if (health.silent_agents.size() > kMostNamed) silent.emplace_back("and more, which --json lists");
  return fmt::format("{} of {} report{}{}", health.agents - std::ssize(health.silent_agents),
                     health.agents, silent.empty() ? "" : "; last heard: ", join(silent, ", "));
}

}  // namespace

std::vector<std::pair<std::string_view, std::string>> health_in_words(const Health& health) {
  std::int64_t lost = 0;
  for (const Health::Loss& loss : health.losses) lost += loss.samples;
  const auto& task = health.oldest_task;
  return {
      {"Agents", agents_in_words(health)},
      {"Lost samples", lost == 0 ? "none in the last day"
                                 : fmt::format("{} in the last day, on {}", lost,
                                               counted(health.losses.size(), "node"))},
      {"Tasks", task ? fmt::format("{} due; the oldest is {} of job {}, due {}", health.tasks_due,
                                   task->kind, task->job_id, how_long_ago(health, task->due))
                     : "none is due"},
      {"Last hook", how_long_ago(health, health.last_hook)},
      {"Last backfill", how_long_ago(health, health.last_backfill)}};
}

std::string health_text(const Health& health) {
  std::string text = health.problems.empty() ? "All is well.\n" : "";
  for (const std::string& problem : health.problems) text += format_paragraph("Problem", problem);
  text += '\n';
  for (const auto& [label, words] : health_in_words(health)) text += format_paragraph(label, words);
  return text;
}

}  // namespace jobwarden
