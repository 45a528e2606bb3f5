#include "process/checkpoint_request.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "os/clock.hpp"

namespace jobwarden {
namespace {

/// Until it has really stopped, it can still reap a quick trainer, and with it the exit status.
void hold(ProcessId shell) {
  send_signal(shell, SIGSTOP);
  const Duration deadline = monotonic_now() + std::chrono::milliseconds(500);
  const auto has_stopped = [&] {
    const std::string state = process_field(shell.pid, "status", "State").value_or("");
    return state.starts_with('T') || state.starts_with('t') || !is_alive(shell);
  };
  while (!has_stopped() && monotonic_now() < deadline)
    std::this_thread::sleep_for(std::chrono::microseconds(200));
}

}  // namespace

CheckpointRequest::CheckpointRequest(const keeper::Setup& setup, TrainerRegistry& registry,
                                     bool only_with_room)
    : watch_(setup.sentinel, registry.trainers().empty() ? setup.grace / 2 : Duration::zero()),
      signal_(setup.checkpoint_signal),
      registry_(registry),
      only_with_room_(only_with_room) {
  registry_.new_request();
}

CheckpointRequest::Progress CheckpointRequest::advance() {
  watch_.update();
  if (!watch_.prepared()) return Progress::preparing;
  if (only_with_room_ && !watch_.has_room()) {
    asking_ = false;
    return Progress::no_room;
  }
  const bool ended = asking_ && all_ended();
  if (ended) await_last_word();
  registry_.update();
  const bool acknowledged =
      through_registry_ ? registry_.all_saved() : was_sent() && watch_.appeared();
  if (acknowledged || ended) {
    asking_ = false;
    return acknowledged ? Progress::acknowledged : Progress::trainers_ended;
  }
  if (asking_) ask_new_trainers();
  return was_sent() ? Progress::waiting : Progress::no_handler;
}

void CheckpointRequest::ask_new_trainers() {
  const auto job = survey_job(::getpid());
  auto trainers = registry_.trainers();
  through_registry_ = through_registry_ || !trainers.empty();
  if (!through_registry_) trainers = unregistered_trainers(job);
  const Ancestors above = ancestors_of(job, trainers);
  awaited_.insert(trainers.begin(), trainers.end());
  awaited_.insert(above.programs.begin(), above.programs.end());
  for (const ProcessId shell : above.shells) {
    if (held_shells_.insert(shell).second) hold(shell);
  }
  registry_.ask();
  for (const ProcessId trainer : trainers) {
    if (asked_.insert(trainer).second && !through_registry_) send_signal(trainer, signal_);
  }
}

std::set<ProcessId> CheckpointRequest::unregistered_trainers(const std::vector<JobProcess>& job) {
  if (!was_sent()) {
    present_when_asked_.clear();
    for (const auto& process : job) present_when_asked_.insert(process.info.id);
  }
  // A slow rank may install its handler late, but what the saving itself starts is no trainer.
  auto trainers = choose_trainers(job, signal_);
  std::erase_if(trainers, [&](ProcessId id) { return !present_when_asked_.contains(id); });
  return trainers;
}

bool CheckpointRequest::all_ended() const {
  return was_sent() && std::ranges::none_of(awaited_, is_alive);
}

bool CheckpointRequest::ended_well() const {
  bool seen = false;
  for (const ProcessId id : awaited_) {
    const auto process = read_process(id.pid);
    if (!process || process->id != id) continue;
    if (process->wait_status != 0) return false;
    seen = true;
  }
  return seen;
}

void CheckpointRequest::await_last_word() {
  watch_.update();
  if (!was_sent() || through_registry_ || watch_.appeared()) return;
  wait_readable({watch_.descriptor()}, std::chrono::milliseconds(100));
  watch_.update();
}

}  // namespace jobwarden
