#include "model/job/fate.hpp"

#include <tuple>

namespace jobwarden {

JobCause plain_cause(CauseKind kind) {
  constexpr auto kWords = name_values<CauseKind>(
      "it reached its time limit", "the scheduler pre-empted it", "one of its nodes failed",
      "it ran out of memory", "it ran out of GPU memory", "it raised an exception",
      "a signal ended it", "it hung", "its terminal was closed", "a GPU had a fault");
  return {kind, std::string(kWords(kind))};
}

void Fate::fill_in(const Fate& other) {
  if (!cause) cause = other.cause;
  if (other.last_checkpoint &&
      (!last_checkpoint ||
       std::pair(last_checkpoint->time, last_checkpoint->work_after) <
           std::pair(other.last_checkpoint->time, other.last_checkpoint->work_after)))
    last_checkpoint = other.last_checkpoint;
  retries = std::max(retries, other.retries);
  if (!requeues) requeues = other.requeues;
  // The ranks of a training all count the same steps.
  const auto reach = [](const Progress& of) {
    return std::tuple(of.steps.highest, of.tokens.highest, of.loss.has_value());
  };
  if (reach(other.progress) > reach(progress)) progress = other.progress;
}

Fate Fate::without_secrets() const {
  Fate shown = *this;
  if (shown.cause) shown.cause->message.reset();
  return shown;
}

}  // namespace jobwarden
