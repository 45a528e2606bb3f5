#include <unistd.h>

#include "analysis/report/text.hpp"
#include "app/run/attach.hpp"
#include "app/run/run_job.hpp"
#include "base/core/text.hpp"
#include "front/cli/commands.hpp"
#include "front/cli/console.hpp"
#include "front/cli/guard_settings.hpp"
#include "front/cli/measuring_settings.hpp"
#include "front/cli/output.hpp"

namespace jobwarden {
namespace {

std::uint64_t bytes_in(double megabytes) { return static_cast<std::uint64_t>(megabytes * 1e6); }

Result<Tags> parse_tags(std::string_view lines) {
  Tags tags;
  for (const auto tag : split(lines, '\n')) {
    const std::size_t equals = tag.find('=');
    if (equals == std::string_view::npos)
      return because("expected KEY=VALUE, found {}", excerpt(tag));
    tags[std::string(tag.substr(0, equals))] = tag.substr(equals + 1);
  }
  return check_tags(tags).map([&] { return tags; });
}

Result<std::string> parse_job_name(std::string_view name) {
  constexpr std::size_t kLongestName = 255;
  if (name.empty() || name.size() > kLongestName)
    return because("expected a name of 1 to {} bytes", kLongestName);
  return std::string(name);
}

RunRequest run_request_from(const Settings& settings, const Operands& command) {
  const double days = settings.non_negative("keep-raw-days").value_or(30);
  // Apart, since GCC 12 frees a nested aggregate twice if a later member throws.
  const RunLabels labels{settings.text("job-id"),
                         settings.text("cluster"),
                         settings.text("project"),
                         settings.is_on("store-command"),
                         settings.parsed("name", parse_job_name),
                         settings.parsed("tag", parse_tags).value_or(Tags())};
  const NotifyOptions notify{
      settings.text("notify"),
      settings.seconds("notify-pause-seconds").value_or(std::chrono::minutes(10))};
  return {
      .command = command,
      .labels = labels,
      .guard = guard_options_from(settings),
      .aggregate = aggregate_options_from(settings),
      .findings = finding_options_from(settings),
      .sample_step = settings.seconds("sample-interval-seconds").value_or(std::chrono::seconds(1)),
      .spool_cap = bytes_in(settings.positive("max-raw-mb").value_or(64)),
      .sysroot = settings.text("sysroot").value_or("/"),
      .release_counters = settings.is_on("release-counters"),
      .agent_spool = settings.text("spool-dir"),
      .store = StoreLocation::resolve(settings.text("store")),
      .json = settings.text("json"),
      .retention = {capped_seconds(days * 86'400),
                    bytes_in(settings.non_negative("keep-raw-mb").value_or(256))},
      .notify = notify};
}

/// `work` takes the audience.
int with_audience(const Settings& settings, const auto& work) {
  const TextStyle style{TimeZone::local(), wants_colour(STDERR_FILENO), settings.is_on("all")};
  Console console;
  return work(RunAudience{
      [&](const std::string& text) { console.print(notice(text)); },
      [&](const JobReport& report) { console.print("\n" + to_text(report, style) + "\n"); }});
}

}  // namespace

int run_command(const Settings& settings, const Operands& command) {
  const RunRequest request = run_request_from(settings, command);
  return with_audience(settings,
                       [&](const RunAudience& audience) { return run_job(request, audience); });
}

int attach_command(const Settings& settings, const Operands& pid) {
  const pid_t number = parse_number<pid_t>(pid.front()).value_or(0);
  if (number <= 0) throw Failure("expected the id of a process, found {}", excerpt(pid.front()));
  const RunRequest request = run_request_from(settings, {});
  return with_audience(
      settings, [&](const RunAudience& audience) { return attach_job(number, request, audience); });
}

}  // namespace jobwarden
