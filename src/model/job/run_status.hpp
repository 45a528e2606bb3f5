#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "model/job/finding.hpp"
#include "model/job/job.hpp"

/// What a run says of itself while it lasts, and what its owner can ask of it.
namespace jobwarden {

enum class Doing : std::uint8_t { starting, running, saving, cooling, paused, waiting, ending };
inline constexpr auto doing_name =
    name_values<Doing>("starting", "running", "saving", "cooling", "paused", "waiting", "ending");

struct Standing {
  Doing doing = Doing::starting;
  std::string why;  ///< May be empty.
  bool is_frozen = false;

  bool operator==(const Standing&) const = default;
};

/// A figure's latest values, a second apart, the newest last. NaN where there was none.
using Recent = std::vector<double>;

inline std::optional<double> newest_of(const Recent& values) {
  return values.empty() || std::isnan(values.back()) ? std::nullopt : std::optional(values.back());
}

struct GpuStatus {
  std::string id;
  std::optional<double> pause_c;
  std::optional<double> power_limit_w;
  std::optional<double> memory_total_bytes;
  Recent temperature_c;
  Recent use_percent;
  Recent power_w;
  Recent memory_bytes;

  bool operator==(const GpuStatus&) const = default;
};

enum class ErrandKind : std::uint8_t { show, pause, resume, save, stop };
inline constexpr auto errand_name =
    name_values<ErrandKind>("show", "pause", "resume", "save", "stop");

struct Errand {
  std::string name;  ///< Chosen by whoever asks, to find the answer by.
  ErrandKind kind = ErrandKind::show;
  std::optional<Duration> length;  ///< Of a pause that ends by itself.
};

struct ErrandAnswer {
  enum class Result : std::uint8_t { under_way, done, failed };

  std::string name;
  Result result = Result::under_way;
  std::string text;  ///< To follow "job 4711".

  bool operator==(const ErrandAnswer&) const = default;
};

struct RunStatus {
  Job job;  ///< With one node. Its span ends at the time of this status.
  Standing standing;
  std::vector<GpuStatus> gpus;
  std::optional<double> step;  ///< The latest, which a relaunch can set back.
  std::optional<double> steps_per_s;
  std::optional<double> loss;
  std::optional<Time> ends_at;
  std::vector<ErrandAnswer> answers;

  std::optional<Duration> time_left() const {
    // No limit is told as one that is decades away.
    if (!ends_at || *ends_at - job.span.end > std::chrono::years(10)) return std::nullopt;
    return std::max(Duration{}, *ends_at - job.span.end);
  }

  bool operator==(const RunStatus&) const = default;
};

/// A running job as `watch` shows it.
struct WatchedJob {
  std::vector<RunStatus> tasks;  ///< At least one, and of very many only the first.
  std::size_t all_tasks = 0;
  std::vector<Finding> findings;
  std::optional<Duration> silent_for;  ///< Set if a task does not answer.

  /// The task that says most about the job: one that is not simply running.
  const RunStatus& lead() const {
    const auto found = std::ranges::find_if(
        tasks, [](const RunStatus& task) { return task.standing.doing != Doing::running; });
    return found == tasks.end() ? tasks.front() : *found;
  }
  const RunStatus& furthest() const {
    return *std::ranges::max_element(tasks, {}, &RunStatus::step);
  }
};

}  // namespace jobwarden
