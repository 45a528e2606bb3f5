#include "node/process/keeper.hpp"

#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/core/text.hpp"
#include "base/os/background.hpp"
#include "base/os/clock.hpp"
#include "base/os/signals.hpp"
#include "base/os/spawn.hpp"
#include "base/os/wire.hpp"
#include "node/process/attached_keeper.hpp"
#include "node/process/checkpoint_request.hpp"
#include "node/process/keeper_protocol.hpp"
#include "node/process/process_tree.hpp"
#include "node/process/trainers.hpp"

namespace jobwarden {
namespace {

using namespace std::chrono_literals;

// No descriptor reports a new signal handler or a grandchild's end.
constexpr Duration kLookAgain = 25ms;
// Nor that somebody has continued a frozen grandchild.
constexpr Duration kFreezeAgain = 100ms;

Descriptor watch_children() {
  ::signal(SIGCHLD, SIG_DFL);
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  // Also wakes us when the supervisor dies while a fork of it holds the channel open.
  ::prctl(PR_SET_PDEATHSIG, SIGCHLD);
  const sigset_t set = signal_set({SIGCHLD, SIGINT, SIGQUIT});
  return Descriptor(::signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC));
}

class Keeper {
 public:
  Keeper(Channel supervisor, keeper::Setup setup)
      : supervisor_(std::move(supervisor)), setup_(std::move(setup)) {}

  void run() {
    while (true) {
      read_signals();
      hear_helpers();
      reap();
      while (const auto message = supervisor_.receive()) {
        std::visit([this](const auto& command) { obey(command); },
                   from_wire<keeper::Command>(*message));
      }
      if (!orphaned_at_ && (supervisor_.closed() || ::getppid() != setup_.supervisor)) wind_down();
      if (orphaned_at_ && !job_alive_) return;
      if (request_ && !killing_ && !suspended_) request_->advance(frozen_);
      // The request may have read their messages.
      tell_of_helpers();
      if (orphaned_at_) end_orphaned_job_when_due();
      if (killing_) signal_descendants(self_, SIGKILL);
      if (frozen_ && !killing_) freeze_descendants(self_);
      look_for_handler();
      sleep_until_something_happens();
    }
  }

 private:
  void sleep_until_something_happens() const {
    std::vector<int> descriptors = registry_.descriptors();
    descriptors.push_back(child_signals_.get());
    if (!orphaned_at_) descriptors.push_back(supervisor_.descriptor());
    if (request_ && !killing_ && !suspended_) descriptors.push_back(request_->descriptor());
    std::optional<Duration> limit;
    if (killing_ || orphaned_at_ || (request_ && !frozen_)) {
      limit = kLookAgain;
    } else if (frozen_) {
      limit = kFreezeAgain;
    } else if (watching_since_) {
      limit = std::clamp<Duration>((monotonic_now() - *watching_since_) / 200, 1ms, 1s);
    }
    wait_readable(descriptors, limit);
  }

  void tell(const keeper::Event& event) const { supervisor_.send(to_wire(event)); }

  void read_signals() const {
    for (signalfd_siginfo info{}; ::read(child_signals_.get(), &info, sizeof info) > 0;) {
      const auto signal = static_cast<int>(info.ssi_signo);
      if (signal != SIGCHLD && info.ssi_code == SI_KERNEL) tell(keeper::Typed{signal});
    }
  }

  /// While we wait for the job to exit, its exit cannot show that it was interrupted. In its
  /// process group we get the terminal's signals ourselves.
  void listen_to_terminal(bool listen) const {
    if (on_terminal_) ::setpgid(0, listen ? root_ : 0);
  }

  void hear_helpers() {
    registry_.update();
    tell_of_helpers();
  }

  void tell_of_helpers() {
    if (const auto news = registry_.take_news()) tell(*news);
    if (const auto saving = registry_.take_pulse()) tell(keeper::Pulse{*saving});
  }

  std::set<ProcessId> trainers_in(const std::vector<JobProcess>& job) const {
    const auto registered = registry_.trainers();
    return registered.empty() ? choose_trainers(job, setup_.checkpoint_signal) : registered;
  }

  void look_for_handler() {
    if (!watching_since_ || trainers_in(survey_job(self_)).empty()) return;
    watching_since_.reset();
    tell(keeper::HandlerSeen{});
  }

  /// Without a supervisor the job must neither run unguarded nor stay frozen.
  void wind_down() {
    orphaned_at_ = monotonic_now();
    suspended_ = false;
    if (!job_alive_ || killing_) return;
    if (finished_well_ && !request_) {
      obey(keeper::Release{});
      return;
    }
    listen_to_terminal(false);
    obey(keeper::Thaw{});
    if (!request_ || request_->is_over()) obey(keeper::RequestCheckpoint{.insist = true});
  }

  void end_orphaned_job_when_due() {
    const Duration waited = monotonic_now() - orphaned_at_.value_or(Duration{});
    if (request_ && waited >= setup_.grace / 2) request_->skip_queue();
    if (!request_ || request_->is_over() || waited >= setup_.grace) obey(keeper::Kill{});
  }

  void reap() {
    while (job_alive_) {
      int status = 0;
      const pid_t pid = ::waitpid(-1, &status, WNOHANG | WUNTRACED | __WALL);
      if (pid == 0) return;
      if (pid < 0) {
        forget_job();
      } else if (pid == root_ && !WIFSTOPPED(status)) {
        root_exited(status);
      } else if (pid == root_ && WSTOPSIG(status) != SIGSTOP) {
        tell(keeper::Stopped{WSTOPSIG(status)});
      }
    }
  }

  void root_exited(int status) {
    root_ = 0;
    watching_since_.reset();
    finished_well_ = exit_code_of(status) == 0;
    hear_helpers();
    if (request_ && !killing_) request_->await_last_word();
    tell(keeper::Exited{exit_code_of(status), killing_ && WIFSIGNALED(status)});
  }

  void forget_job() {
    hear_helpers();
    job_alive_ = killing_ = frozen_ = finished_well_ = false;
    request_.reset();
    registry_.clear();
    listen_to_terminal(false);
    tell(keeper::Gone{});
  }

  void obey(const LaunchPlan& plan) {
    const auto pid = launch(plan);
    if (pid) {
      root_ = *pid;
      job_alive_ = true;
      on_terminal_ = plan.terminal >= 0;
      outlives_hangup_ = plan.outlive_hangup;
      if (plan.watch_for_handler) watching_since_ = monotonic_now();
      tell(keeper::Launched{root_});
      return;
    }
    tell(keeper::Problem{
        fmt::format("cannot run {}: {}", plan.argv.front(), error_text(pid.error()))});
    tell(keeper::Exited{pid.error() == ENOENT ? 127 : 126, false});
    tell(keeper::Gone{});
  }

  void obey(keeper::Survey survey) {
    // The verdict rests on all that the helpers have said by now.
    hear_helpers();
    const auto job = survey_job(self_);
    tell(keeper::Surveyed{survey.number, trace_trainers(job, trainers_in(job))});
  }

  void obey(keeper::RequestCheckpoint command) {
    if (!job_alive_) return;
    obey(keeper::Withdraw{});
    listen_to_terminal(!orphaned_at_);
    request_.emplace(setup_, command, registry_, [this](const auto& event) { tell(event); });
  }

  void obey(keeper::SkipQueue /*command*/) {
    if (request_) request_->skip_queue();
  }

  void obey(keeper::Withdraw /*command*/) {
    const bool held_shells = request_ && !request_->held_shells().empty();
    request_.reset();
    listen_to_terminal(false);
    if (held_shells) wake_job();
  }

  void obey(keeper::Freeze /*command*/) {
    listen_to_terminal(false);
    frozen_ = job_alive_;
    if (frozen_) freeze_descendants(self_);
  }

  void obey(keeper::Thaw /*command*/) {
    frozen_ = false;
    listen_to_terminal(request_ && !orphaned_at_);
    wake_job();
  }

  void obey(keeper::Suspend /*command*/) {
    suspended_ = true;
    signal_descendants(self_, SIGSTOP);
  }

  void obey(keeper::Continue /*command*/) {
    suspended_ = false;
    wake_job();
  }

  void wake_job() {
    if (!frozen_ && !suspended_)
      continue_descendants(self_, request_ ? request_->held_shells() : std::set<ProcessId>());
  }

  void obey(keeper::Kill /*command*/) {
    killing_ = job_alive_;
    signal_descendants(self_, SIGKILL);
  }

  void obey(keeper::SignalAll command) {
    if (command.signal == SIGHUP && outlives_hangup_) {
      for (const JobProcess& process : survey_job(self_))
        send_signal(process.info.id, (process.caught & signal_bit(SIGHUP)) != 0 ? SIGHUP : SIGTERM);
    } else {
      signal_descendants(self_, command.signal);
    }
    // A shell that is still held would not see it.
    request_.reset();
    suspended_ = false;
    obey(keeper::Thaw{});
  }

  void obey(keeper::PrintStacks /*command*/) const { registry_.have_stacks_printed(); }

  void obey(keeper::Release /*command*/) {
    if (!job_alive_) return;
    std::vector<std::string> names;
    for (const JobProcess& process : survey_job(self_))
      names.push_back(fmt::format("{} ({})", printable(process.executable), process.info.id.pid));
    if (!names.empty()) {
      tell(keeper::Problem{fmt::format("the job left processes behind, which go on unguarded: {}",
                                       name_some(names))});
    }
    request_.reset();
    obey(keeper::Thaw{});
    forget_job();
  }

  void obey(keeper::SignalTrainers command) {
    auto trainers = registry_.trainers();
    std::erase_if(trainers, [&](ProcessId id) {
      return (caught_signals(id.pid) & signal_bit(command.signal)) == 0;
    });
    if (trainers.empty()) trainers = choose_trainers(survey_job(self_), command.signal);
    if (trainers.empty()) {
      tell(keeper::Problem{fmt::format("{} was not passed on: nothing in the job catches it",
                                       signal_name(command.signal))});
      return;
    }
    if (command.signal == setup_.checkpoint_signal) {
      const Path folder = Path(setup_.sentinel).parent_path();
      ready_within(in_background([folder] { std::ignore = make_folder(folder); }), 1s);
    }
    for (const ProcessId trainer : trainers) send_signal(trainer, command.signal);
  }

  Channel supervisor_;
  keeper::Setup setup_;
  Descriptor child_signals_ = watch_children();
  TrainerRegistry registry_{setup_.registry_address};
  pid_t self_ = ::getpid();
  pid_t root_ = 0;
  bool job_alive_ = false;
  bool killing_ = false;
  bool frozen_ = false;
  bool suspended_ = false;
  std::optional<CheckpointRequest> request_;
  bool finished_well_ = false;
  bool on_terminal_ = false;
  bool outlives_hangup_ = false;
  std::optional<Duration> watching_since_;  // For a handler of the checkpoint signal.
  std::optional<Duration> orphaned_at_;
};

}  // namespace

void run_keeper(Channel supervisor) {
  const auto message = supervisor.await();
  if (!message) return;
  const auto setup = from_wire<keeper::Setup>(*message);
  if (setup.attached) {
    keep_attached(supervisor, *setup.attached);
  } else {
    Keeper(std::move(supervisor), setup).run();
  }
  ::unlink(setup.progress_file.c_str());
}

}  // namespace jobwarden
