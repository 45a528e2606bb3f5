#include "app/people/digest_text.hpp"

#include <map>
#include <set>

#include "analysis/input/input.hpp"
#include "analysis/report/layout.hpp"
#include "base/core/text.hpp"

namespace jobwarden {
namespace {

constexpr const char* kUsualSubject = "Please look at {count} of your jobs";
constexpr const char* kUsualBody = R"(Hello {user},

The cluster's monitoring has picked out {count} of your jobs.

{jobs}

{advice}

For more about a job, run `jobwarden report JOB`. Nothing was done to your
jobs, and you will get no further reminder about these.
)";

struct DigestFields {
  std::string user;
  std::string count;
  std::string gpu_hours;
  std::string jobs;
  std::string advice;
};

/// In one pass, so that braces in a job's name stay braces. Throws fmt::format_error.
std::string with_fields(std::string_view text, const DigestFields& fields) {
  return fmt::format(fmt::runtime(text), fmt::arg("user", fields.user),
                     fmt::arg("count", fields.count), fmt::arg("gpu_hours", fields.gpu_hours),
                     fmt::arg("jobs", fields.jobs), fmt::arg("advice", fields.advice));
}

/// By rule, where it is the same for all the jobs. What suits one job could kill another.
using SharedAdvice = std::map<std::string, std::string>;

SharedAdvice shared_advice(std::span<const DigestEntry> entries) {
  std::map<std::string, std::set<std::string>> by_rule;
  for (const DigestEntry& entry : entries) {
    for (const Finding& finding : entry.findings) by_rule[finding.rule].insert(finding.action);
  }
  SharedAdvice shared;
  for (const auto& [rule, actions] : by_rule) {
    if (actions.size() == 1) shared[rule] = *actions.begin();
  }
  return shared;
}

std::string entry_text(const DigestEntry& entry, const SharedAdvice& shared, const TimeZone& zone) {
  const Span& span = entry.job.span;
  std::string facts = fmt::format(
      "{}{} on {}, started {}, {}{}", entry.name ? clip(*entry.name, 60) + ": " : "",
      state_name(entry.state), entry.job.cluster, zone.format(span.start, "%Y-%m-%d %H:%M"),
      format_duration(span.length()), entry.state == JobState::running ? " so far" : "");
  if (entry.gpu_hours) facts += fmt::format(", {} GPU-hours", format_figure(*entry.gpu_hours));
  std::string text = format_paragraph("Job " + entry.job.id, facts);
  for (const Finding& finding : entry.findings) {
    text += format_paragraph("", finding.message);
    if (!shared.contains(finding.rule)) text += format_paragraph("", finding.action);
  }
  return text;
}

std::string jobs_text(std::span<const DigestEntry> entries, const SharedAdvice& shared,
                      const TimeZone& zone) {
  constexpr std::size_t kMostJobsListed = 50;
  const auto listed = entries.first(std::min(entries.size(), kMostJobsListed));
  std::string text;
  for (const DigestEntry& entry : listed) text += entry_text(entry, shared, zone) + "\n";
  if (listed.size() < entries.size())
    text += fmt::format("And {} more.", entries.size() - listed.size());
  return std::string(trim(text));
}

std::string advice_text(const SharedAdvice& shared) {
  std::string text;
  for (const auto& [rule, action] : shared) text += format_paragraph("What to do", action);
  return std::string(trim(text));
}

}  // namespace

std::optional<double> gpu_hours_of(std::span<const DigestEntry> entries) {
  std::optional<double> total;
  for (const DigestEntry& entry : entries) {
    if (entry.gpu_hours) total = total.value_or(0) + *entry.gpu_hours;
  }
  return total;
}

DigestTemplate::DigestTemplate() : subject_(kUsualSubject), body_(kUsualBody) {}

DigestTemplate DigestTemplate::read(const Path& file) {
  constexpr std::size_t kLargestTemplate = 1U << 16U;
  constexpr std::string_view kLabel = "subject:";
  DigestTemplate wording;
  wording.body_.clear();
  Input input(file);
  while (const auto line = input.next_line()) {
    try {
      with_fields(*line, {});
    } catch (const fmt::format_error&) {
      throw Failure(
          "{}: the fields are {{user}}, {{count}}, {{gpu_hours}}, {{jobs}} and {{advice}}; write "
          "any "
          "other brace twice",
          input.where());
    }
    if (input.line_number() == 1 && lower_case(*line).starts_with(kLabel)) {
      wording.subject_ = trim(line->substr(kLabel.size()));
    } else if (!wording.body_.empty() || !trim(*line).empty()) {
      for (const char c : *line) wording.body_ += c == '\t' ? "    " : std::string(1, c);
      wording.body_ += '\n';
    }
    if (wording.body_.size() > kLargestTemplate)
      throw Failure("{}: a template holds at most 64 kB", input.name());
  }
  if (wording.body_.empty()) throw Failure("{}: the template has no text", input.name());
  return wording;
}

Mail DigestTemplate::filled(std::span<const DigestEntry> entries, const TimeZone& zone) const {
  const SharedAdvice shared = shared_advice(entries);
  const DigestFields fields{entries.front().job.user, std::to_string(entries.size()),
                            format_figure(gpu_hours_of(entries)), jobs_text(entries, shared, zone),
                            advice_text(shared)};
  return {.subject = with_fields(subject_, fields), .body = with_fields(body_, fields)};
}

}  // namespace jobwarden
