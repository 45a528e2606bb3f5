#include "app/run/end_watch.hpp"

#include <random>

#include "base/core/text.hpp"
#include "base/os/background.hpp"
#include "base/os/clock.hpp"
#include "cluster/scheduler/running_job.hpp"

namespace jobwarden {
namespace {

using namespace std::chrono_literals;

std::int64_t whole_seconds(Time time) {
  return std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
}

/// The note has two numbers: when the scheduler was asked, and what it said.
EndWatch::Answer ask_unless_noted(const std::optional<Path>& note, Duration oldest) {
  const std::string noted = note ? read_value(*note) : "";
  if (const auto word = words(noted); word.size() == 2) {
    const auto time = [](std::string_view text) {
      return Time(std::chrono::seconds(parse_number<std::uint32_t>(text).value_or(0)));
    };
    if (std::chrono::abs(wall_now() - time(word[0])) < oldest)
      return time(word[1]) == Time() ? std::nullopt : std::optional(time(word[1]));
  }
  auto answer = ask_for_end();
  if (note && answer) {
    std::ignore = write_file_atomically(
        *note,
        fmt::format("{} {}\n", whole_seconds(wall_now()), whole_seconds(answer->value_or(Time()))),
        Readers::owner);
  }
  return answer;
}

void keep_asking(const std::optional<Path>& note, int tasks, Mailbox<EndWatch::Answer>& answers,
                 const Mailbox<bool>& stop) {
  const Duration began = monotonic_now();
  std::random_device random;
  Duration wait = std::min<Duration>(random() % static_cast<unsigned>(tasks) * 20ms, 10s);
  for (Duration oldest = 10s; !wait_readable({stop.descriptor()}, wait); oldest = wait) {
    const auto answer = ask_unless_noted(note, oldest);
    answers.post(answer);
    // Often while the job is young or its end is near, when a change would matter soonest.
    const Duration left = answer.value_or(std::nullopt).value_or(wall_now() + 1h) - wall_now();
    wait = std::clamp<Duration>(
        std::min((monotonic_now() - began) / 4, std::chrono::abs(left) / 10), 2s, 1min);
  }
}

}  // namespace

EndWatch::EndWatch(std::optional<Path> shared_note, int tasks)
    : shared_note_(std::move(shared_note)), tasks_(tasks), end_(end_in_environment()) {}

std::optional<Time> EndWatch::end() {
  if (!std::exchange(started_, true)) {
    start_detached([note = shared_note_, tasks = tasks_, answers = answers_, stop = stop_] {
      keep_asking(note, tasks, *answers, *stop);
    });
  }
  for (const Answer& answer : answers_->take_all()) {
    if (answer) end_ = answer->value_or(wall_now() + capped_seconds(kLongestSeconds));
    if (!std::exchange(has_answer_, true) && !end_) problem_ = answer.error().message;
  }
  // The variable serves only if the scheduler does not answer: it cannot follow a change.
  return has_answer_ ? end_ : std::nullopt;
}

}  // namespace jobwarden
