#include "process/keeper.hpp"

#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "os/background.hpp"
#include "os/clock.hpp"
#include "os/signals.hpp"
#include "os/spawn.hpp"
#include "os/wire.hpp"
#include "process/checkpoint_request.hpp"
#include "process/keeper_protocol.hpp"
#include "process/process_tree.hpp"
#include "process/trainers.hpp"

namespace jobwarden {
namespace {

using namespace std::chrono_literals;
using Progress = CheckpointRequest::Progress;

// No descriptor reports a new signal handler or a grandchild's end.
constexpr Duration kLookAgain = 25ms;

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
      registry_.update();
      reap();
      while (const auto message = supervisor_.receive()) {
        std::visit([this](const auto& command) { obey(command); },
                   from_wire<keeper::Command>(*message));
      }
      if (!orphan_deadline_ && (supervisor_.closed() || ::getppid() != setup_.supervisor)) {
        wind_down();
      }
      if (orphan_deadline_ && !job_alive_) return;
      advance_request();
      release_shells_when_due();
      if (orphan_deadline_ && (progress_ == Progress::no_handler || !request_ ||
                               !request_->is_asking() || monotonic_now() >= *orphan_deadline_)) {
        obey(keeper::Kill{});
      } else if (killing_) {
        signal_descendants(self_, SIGKILL);
      }
      sleep_until_something_happens();
    }
  }

 private:
  void sleep_until_something_happens() const {
    std::vector<int> descriptors = registry_.descriptors();
    descriptors.push_back(child_signals_.get());
    if (!orphan_deadline_) descriptors.push_back(supervisor_.descriptor());
    if (request_ && !killing_ && !suspended_) descriptors.push_back(request_->descriptor());
    const bool busy = killing_ || (request_ && request_->is_asking()) || release_shells_at_;
    wait_readable(descriptors, busy ? std::optional(kLookAgain) : std::nullopt);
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

  /// A trainer that was frozen while saving may yet acknowledge and exit.
  void release_shells_when_due() {
    if (!release_shells_at_ || frozen_ || suspended_) return;
    if (request_ && monotonic_now() < *release_shells_at_ && !request_->all_ended()) return;
    release_shells_at_.reset();
    if (!request_) return;
    request_->await_last_word();
    advance_request();
    if (progress_ == Progress::acknowledged) return;  // The kill follows.
    request_->forget_shells();
    obey(keeper::Continue{});
  }

  /// Without a supervisor the job must neither run unguarded nor stay frozen.
  void wind_down() {
    orphan_deadline_ = monotonic_now() + setup_.grace;
    if (!job_alive_ || killing_) return;
    listen_to_terminal(false);
    obey(keeper::Thaw{});
    if (!request_ || !request_->is_asking()) obey(keeper::RequestCheckpoint{});
  }

  void reap() {
    while (job_alive_) {
      int status = 0;
      const pid_t pid = ::waitpid(-1, &status, WNOHANG | WUNTRACED | __WALL);
      if (pid == 0) return;
      if (pid < 0) {
        job_alive_ = killing_ = frozen_ = false;
        request_.reset();
        registry_.clear();
        listen_to_terminal(false);
        tell(keeper::Gone{});
      } else if (pid == root_ && !WIFSTOPPED(status)) {
        root_exited(status);
      } else if (pid == root_ && WSTOPSIG(status) != SIGSTOP) {
        tell(keeper::Stopped{WSTOPSIG(status)});
      }
    }
  }

  void root_exited(int status) {
    root_ = 0;
    const bool asked = request_ && request_->was_sent();
    if (asked && !killing_) {
      request_->await_last_word();
      advance_request();
    }
    tell(keeper::Exited{exit_code_of(status),
                        (asked && !outlived_request_) || (killing_ && WIFSIGNALED(status))});
  }

  void advance_request() {
    if (!request_ || killing_ || suspended_) return;
    const Progress before = std::exchange(progress_, request_->advance());
    if (const auto problem = request_->take_problem()) tell(keeper::Problem{*problem});
    if (progress_ == before) return;
    if (progress_ == Progress::no_handler) tell(keeper::NoHandler{});
    if (progress_ == Progress::no_room) tell(keeper::NoRoom{});
    if (progress_ == Progress::waiting) tell(keeper::Asked{});
    if (progress_ == Progress::acknowledged) tell(keeper::CheckpointEnded{true});
    if (progress_ == Progress::trainers_ended)
      tell(keeper::CheckpointEnded{false, request_->ended_well()});
  }

  void obey(const LaunchPlan& plan) {
    const auto pid = launch(plan);
    if (pid) {
      root_ = *pid;
      job_alive_ = true;
      on_terminal_ = plan.terminal >= 0;
      tell(keeper::Launched{root_});
      return;
    }
    tell(keeper::Problem{
        fmt::format("cannot run {}: {}", plan.argv.front(), error_text(pid.error()))});
    tell(keeper::Exited{pid.error() == ENOENT ? 127 : 126, false});
    tell(keeper::Gone{});
  }

  void obey(keeper::RequestCheckpoint command) {
    if (!job_alive_ || root_ == 0) return;
    // Shells that an earlier request still holds must be known to this one, or to none.
    if (request_) request_->forget_shells();
    obey(keeper::Continue{});
    release_shells_at_.reset();
    listen_to_terminal(!orphan_deadline_);
    request_.emplace(setup_, registry_, command.only_with_room);
    progress_ = Progress::preparing;
    outlived_request_ = false;
  }

  void obey(keeper::Freeze /*command*/) {
    if (request_) request_->stop_asking();
    listen_to_terminal(false);
    frozen_ = true;
    signal_descendants(self_, SIGSTOP);
  }

  void obey(keeper::Thaw /*command*/) {
    if (std::exchange(frozen_, false) && root_ != 0 && request_ &&
        !std::exchange(outlived_request_, true)) {
      release_shells_at_ = monotonic_now() + setup_.grace;
    }
    obey(keeper::Continue{});
  }

  void obey(keeper::Suspend /*command*/) {
    suspended_ = true;
    signal_descendants(self_, SIGSTOP);
  }

  void obey(keeper::Continue /*command*/) {
    suspended_ = false;
    if (!frozen_)
      continue_descendants(self_, request_ ? request_->held_shells() : std::set<ProcessId>());
  }

  void obey(keeper::Kill /*command*/) {
    killing_ = job_alive_;
    signal_descendants(self_, SIGKILL);
  }

  void obey(keeper::SignalAll command) {
    if (request_) {
      request_->stop_asking();
      request_->forget_shells();
    }
    signal_descendants(self_, command.signal);
    obey(keeper::Thaw{});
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
      ready_within(in_background([folder] { make_folder(folder); }), 1s);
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
  Progress progress_ = Progress::preparing;
  bool outlived_request_ = false;  // It was frozen and thawed since, so an exit is its own again.
  bool on_terminal_ = false;
  std::optional<Duration> release_shells_at_;
  std::optional<Duration> orphan_deadline_;
};

}  // namespace

void run_keeper(Channel supervisor) {
  if (const auto setup = supervisor.await()) {
    Keeper(std::move(supervisor), from_wire<keeper::Setup>(*setup)).run();
  }
}

}  // namespace jobwarden
