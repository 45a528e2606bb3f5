#include "guard/supervisor/cause_finder.hpp"

#include <algorithm>
#include <array>

#include "base/os/clock.hpp"
#include "base/os/signals.hpp"
#include "node/sources/memory_limit.hpp"

namespace jobwarden {
namespace {

constexpr int kKilled = 128 + SIGKILL;

bool mentions(std::string_view text, std::initializer_list<std::string_view> phrases) {
  return std::ranges::any_of(phrases, [&](std::string_view phrase) {
    return text.find(phrase) != std::string_view::npos;
  });
}

JobCause cause_of_exception(const std::string& type, const std::string& message) {
  JobCause cause{CauseKind::exception, "it raised " + type};
  if (mentions(message, {"CUDA out of memory", "HIP out of memory", "CUDA error: out of memory",
                         "HIP error: out of memory"})) {
    cause = {CauseKind::gpu_out_of_memory, "it ran out of GPU memory, and raised " + type};
  } else if (type == "MemoryError" || type == "std::bad_alloc" ||
             mentions(message, {"DefaultCPUAllocator"})) {
    cause = {CauseKind::out_of_memory, "it ran out of memory, and raised " + type};
  }
  if (!message.empty()) cause.message = message;
  return cause;
}

/// As a shell has it. Higher codes are more likely a program's own, such as 255.
std::optional<int> signal_behind(int code) {
  return code > 128 && code < 128 + 32 ? std::optional(code - 128) : std::nullopt;
}

}  // namespace

CauseFinder::CauseFinder(const Path& sysroot) : kill_counter_(own_kill_counter(sysroot)) {}

void CauseFinder::note_launch() {
  count_now();
  killed_at_.reset();
  ran_out_of_memory_ = false;
  exception_.reset();
}

void CauseFinder::note(const HelperNews& news) {
  exception_ = news.exception.empty()
                   ? std::nullopt
                   : std::optional(cause_of_exception(news.exception, news.message));
}

void CauseFinder::look() {
  if (monotonic_now() - looked_at_ >= std::chrono::seconds(2)) count_now();
}

void CauseFinder::count_now() {
  looked_at_ = monotonic_now();
  if (!kill_counter_) return;
  const auto before = std::exchange(kills_, count_kills(*kill_counter_));
  if (before && kills_ > before) killed_at_ = looked_at_;
}

void CauseFinder::note_exit(int code) {
  count_now();
  if (!killed_at_ || !kill_counter_) return;
  // Outside a scheduler the cgroup has neighbours, so the job itself must just have been killed.
  const bool is_jobs_own =
      mentions(kill_counter_->native(), {"/job_", "slurmstepd.scope/", "pbs_jobs"});
  const Duration since = looked_at_ - *killed_at_;
  // A launcher takes its time to end the other ranks.
  ran_out_of_memory_ = is_jobs_own ? since < std::chrono::minutes(1)
                                   : code == kKilled && since < std::chrono::seconds(5);
}

std::optional<JobCause> CauseFinder::cause_of_failure(int code) const {
  if (ran_out_of_memory_)
    return JobCause{CauseKind::out_of_memory, "the kernel killed it for lack of memory"};
  const auto signal = signal_behind(code);
  // That is how C++ ends a program whose exception nobody catches.
  if (exception_ && signal.value_or(SIGABRT) == SIGABRT) return exception_;
  if (!signal) return std::nullopt;
  return JobCause{CauseKind::signal, fmt::format("it was ended by {}", signal_name(*signal))};
}

std::optional<JobCause> CauseFinder::cause_of(const Outcome& outcome) const {
  if (outcome.cause == CauseKind::node_failure)
    return JobCause{CauseKind::node_failure, "another task of the training fell silent"};
  if (outcome.cause) return plain_cause(*outcome.cause);
  if (outcome.state == JobState::failed) return cause_of_failure(outcome.exit_code);
  if (outcome.state != JobState::cancelled) return std::nullopt;
  const int signal = outcome.exit_code - 128;
  if (signal == SIGHUP) return plain_cause(CauseKind::hangup);
  return JobCause{CauseKind::signal, fmt::format("the run got {}", signal_name(signal))};
}

}  // namespace jobwarden
