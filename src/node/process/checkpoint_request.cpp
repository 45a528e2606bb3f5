#include "node/process/checkpoint_request.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "base/core/text.hpp"
#include "base/os/clock.hpp"
#include "base/os/spawn.hpp"

namespace jobwarden {
namespace {

using WatchStage = SentinelWatch::Stage;

/// Until it has really stopped, it can still reap a quick trainer, and with it the exit status.
void hold(ProcessId shell) {
  const Duration deadline = monotonic_now() + std::chrono::milliseconds(500);
  const auto has_stopped = [&] {
    const auto process = read_process(shell.pid);
    return !process || process->id != shell || process->ended || process->stopped;
  };
  if (!has_stopped()) send_signal(shell, SIGSTOP);
  while (!has_stopped() && monotonic_now() < deadline)
    std::this_thread::sleep_for(std::chrono::microseconds(200));
}

}  // namespace

CheckpointRequest::CheckpointRequest(const keeper::Setup& setup, keeper::RequestCheckpoint command,
                                     TrainerRegistry& registry, Tell tell)
    : setup_(setup), command_(command), registry_(registry), tell_(std::move(tell)) {
  registry_.new_request();
}

CheckpointRequest::~CheckpointRequest() { registry_.let_go(); }

void CheckpointRequest::advance(bool frozen) {
  // A rank that turns up after a freeze is another training's.
  if (frozen && !asked_.empty()) asking_ = false;
  if (watch_) folder_is_ready();
  if (asking_ && !frozen) ask_new_trainers();
  if (asked_.empty()) return;
  // Somebody else may have continued them.
  for (const ProcessId shell : held_shells_) hold(shell);
  look_for_answer();
  look_for_exit();
}

void CheckpointRequest::skip_queue() {
  if (!std::exchange(queued_, false)) return;
  watch_.reset();
  folder_ready_ = true;
}

bool CheckpointRequest::folder_is_ready() {
  if (folder_ready_) return true;
  if (!watch_) return false;
  const auto& status = watch_->update();
  if (status.stage == WatchStage::queued && !std::exchange(queued_, true)) tell_(keeper::Queued{});
  if (status.stage < WatchStage::ready) return false;
  if (!status.problem.empty() && !command_.insist) {
    tell_(keeper::CannotAsk{status.problem});
    asking_ = queued_ = false;
    watch_.reset();
    return false;
  }
  if (!status.problem.empty()) tell_(keeper::Problem{status.problem});
  if (std::exchange(queued_, false)) tell_(keeper::TurnCame{});
  return folder_ready_ = true;
}

void CheckpointRequest::ask_new_trainers() {
  const auto job = survey_job(::getpid());
  const bool is_first = asked_.empty();
  auto trainers = registry_.trainers();
  through_registry_ = through_registry_ || (is_first && !trainers.empty());
  if (is_first) {
    not_ready_.clear();
    for (const auto& process : job) {
      if ((process.caught & signal_bit(setup_.checkpoint_signal)) == 0)
        not_ready_.insert(process.info.id);
    }
  }
  if (!through_registry_) trainers = choose_trainers(job, setup_.checkpoint_signal);
  // A slow rank may get ready late, but neither what the saving starts nor an orphaned worker is
  // one.
  std::erase_if(trainers, [&](ProcessId id) {
    return asked_.contains(id) || (!through_registry_ && !is_first && !not_ready_.contains(id));
  });
  if (trainers.empty() && is_first && !std::exchange(lacks_handler_, true))
    tell_(keeper::NoHandler{});
  if (!through_registry_ && !trainers.empty() && !watch_ && !folder_ready_)
    watch_.emplace(setup_.sentinel,
                   parts_of_arguments(process_strings(trainers.begin()->pid, "cmdline")));
  if (!through_registry_ && (trainers.empty() || !folder_is_ready())) return;

  // Before they can exit.
  const auto lineages = is_first ? trace_trainers(job, trainers) : std::vector<Lineage>();
  hold_what_is_above(job, trainers);
  asked_.insert(trainers.begin(), trainers.end());
  if (through_registry_) {
    registry_.ask(command_.signal_follows);
  } else {
    for (const ProcessId trainer : trainers) send_signal(trainer, setup_.checkpoint_signal);
  }
  if (!is_first) return;
  tell_(keeper::Surveyed{0, lineages});
  tell_(keeper::Asked{through_registry_, watch_ ? watch_->update().ready_at : std::nullopt});
}

void CheckpointRequest::hold_what_is_above(const std::vector<JobProcess>& job,
                                           const std::set<ProcessId>& trainers) {
  const Ancestors above = ancestors_of(job, trainers);
  awaited_.insert(trainers.begin(), trainers.end());
  awaited_.insert(above.programs.begin(), above.programs.end());
  held_shells_.insert(above.shells.begin(), above.shells.end());
  for (const ProcessId shell : above.shells) hold(shell);
}

void CheckpointRequest::look_for_answer() {
  if (answered_) return;
  registry_.update();
  std::optional<keeper::Event> answer;
  if (through_registry_ && registry_.failure()) {
    answer = keeper::SaveFailed{registry_.failure().value_or("")};
  } else if (through_registry_ && registry_.all_saved()) {
    answer = keeper::Saved{};
  } else if (!through_registry_ && watch_ && watch_->update().stage == WatchStage::appeared) {
    constexpr std::string_view kInexact = "inexact";
    const auto& status = watch_->update();
    if (status.content.starts_with(kInexact))
      registry_.note_inexact(trim(std::string_view(status.content).substr(kInexact.size())));
    answer = keeper::Saved{status.appeared_at};
  }
  if (!answer) return;
  answered_ = true;
  asking_ = false;
  if (const auto news = registry_.take_news()) tell_(*news);
  tell_(*answer);
}

void CheckpointRequest::look_for_exit() {
  if (exited_ || std::ranges::any_of(awaited_, is_alive)) return;
  await_last_word();
  exited_ = true;
  asking_ = false;
  // With no shell above them, it is the job's exit, which the keeper reports.
  if (held_shells_.empty()) return;
  std::optional<int> code;
  for (const ProcessId id : awaited_) {
    const auto process = read_process(id.pid);
    if (process && process->id == id)
      code = std::max(code.value_or(0), exit_code_of(process->wait_status));
  }
  tell_(keeper::TrainersExited{code.value_or(1)});
}

void CheckpointRequest::await_last_word() {
  if (asked_.empty()) return;
  look_for_answer();
  if (answered_ || exited_ || through_registry_ || !watch_) return;
  wait_readable({watch_->descriptor()}, std::chrono::milliseconds(100));
  look_for_answer();
}

}  // namespace jobwarden
