#include "guard/supervisor/supervisor.hpp"

#include <unistd.h>

#include <algorithm>
#include <ranges>

#include "base/core/text.hpp"
#include "base/os/background.hpp"
#include "base/os/signals.hpp"
#include "guard/relaunch/launcher.hpp"
#include "guard/relaunch/other_ranks.hpp"
#include "guard/supervisor/awake_clock.hpp"
#include "guard/supervisor/cause_finder.hpp"
#include "guard/supervisor/cpu_watch.hpp"
#include "guard/supervisor/foreground.hpp"
#include "guard/supervisor/guard_words.hpp"
#include "guard/supervisor/inspector.hpp"
#include "guard/supervisor/last_readings.hpp"
#include "guard/supervisor/peer_link.hpp"
#include "guard/supervisor/power_link.hpp"
#include "guard/supervisor/probe_setup.hpp"
#include "guard/supervisor/progress_watch.hpp"
#include "guard/supervisor/run_log.hpp"
#include "guard/supervisor/status_board.hpp"
#include "node/probe/probe_link.hpp"
#include "node/process/keeper_link.hpp"
#include "node/process/process_tree.hpp"

namespace jobwarden {
namespace {

using namespace std::chrono_literals;

constexpr Duration kOldestUsefulReading = 2s;
constexpr int kOnlyForPeers = -1;  // The number of a survey that no inspection waits for.

/// Feeds the policy from the keeper, the probe and the signals, and does what it decides.
class Supervisor {
 public:
  Supervisor(const Supervision& supervision, const SignalInbox& signals)
      : supervision_(supervision),
        options_(supervision.guard),
        signals_(signals),
        launcher_(supervision.command, supervision.environment, options_),
        foreground_(supervision.use_terminal, launcher_.input()),
        keeper_(supervision.helper_program,
                {::getpid(), launcher_.sentinel(), options_.checkpoint_signal,
                 options_.checkpoint_grace, launcher_.registry_address(), supervision.attached,
                 progress_.path()}),
        probe_(supervision.helper_program, make_probe_setup(), probe_patience(options_)),
        policy_(options_),
        causes_(supervision.sysroot),
        peers_(supervision.peer_folder, launcher_.registry_address()) {
    if (options_.hang_timeout) cpu_.emplace(keeper_.pid(), *options_.hang_timeout);
    if (options_.cap_power) {
      power_.emplace(supervision.reach_capper ? supervision.reach_capper() : Descriptor(),
                     supervision.helper_program, supervision.sysroot);
    }
  }

  SupervisedRun run() && {
    while (!policy_.outcome() && !keeper_.lost()) {
      sleep_until_something_happens();
      // Signals first: a scheduler signals the job as well, whose exit is then no failure.
      while (const auto signal = signals_.next()) on_signal(*signal);
      while (const auto event = keeper_.receive()) {
        std::visit([this](const auto& kind) { on(kind); }, *event);
      }
      while (const auto event = probe_.receive()) hear(*event);
      if (const auto verdict = inspector_.take_verdict()) on_verdict(*verdict);
      for (const auto& event : peers_.receive()) decide(event);
      take_errands();
      look_around();
      if (!start_ && !options_.enabled && clock_.now() >= kOldestUsefulReading) run_unguarded("");
      decide(policy::Tick{});
      show_status();
    }
    finish();
    return std::move(run_);
  }

 private:
  void finish() {
    if (!policy_.outcome()) give_up_without_keeper();
    foreground_.take_back();
    const ClockAnchor start = start_.value_or(ClockAnchor::now());
    run_.outcome = policy_.outcome().value_or(Outcome{JobState::interrupted, 128 + SIGKILL});
    if (auto& saved = run_.fate.last_checkpoint) saved->work_after = policy_.unsaved_work();
    if (run_.made_progress && launcher_.has_begun_anew()) {
      run_.made_progress = false;
      log_.warn_once(
          "the job got no resume arguments and read no checkpoint in --checkpoint-dir, so it seems "
          "to have started from zero");
    }
    look_at_progress();
    run_.fate.progress = progress_.tally().total();
    look_for_last_faults();
    run_.fate.cause = cause_of(run_.outcome);
    if (power_) run_.guard.cappings = power_->cappings(true);
    power_.reset();
    show_status();
    if (supervision_.sample_until && run_.outcome.exit_code == 0)
      last_readings_.sample_until(supervision_.sample_until(), signals_);
    const Duration now = monotonic_now();
    const auto last =
        start_ && supervision_.start_sampling ? last_readings_.finish_sampling() : now;
    if (!last) log_.warn_once("the probe did not deliver its last samples");
    run_.span = {start.wall, start.date(last.value_or(now))};
  }

  void give_up_without_keeper() {
    if (!supervision_.attached) {
      kill_marked_processes(launcher_.marker());
      log_.warn_once("the keeper process was killed, so the job was killed too");
      return;
    }
    for (const ProcessId process : std::views::reverse(stopped_)) send_signal(process, SIGCONT);
    log_.warn_once("the keeper process was killed, so the job goes on unguarded");
  }

  std::optional<JobCause> cause_of(const Outcome& outcome) {
    if (policy_.was_stopped_by_owner() && outcome.state == JobState::cancelled)
      return JobCause{CauseKind::signal, "its owner stopped it"};
    return log_.cause_of(causes_.cause_of(outcome), outcome.state,
                         start_ ? date_now() : wall_now());
  }

  void look_for_last_faults() {
    if (has_real_gpu_ && start_) last_readings_.await_faults();
  }

  probe::Setup make_probe_setup() const {
    probe::Setup setup = probe_setup(options_, supervision_.environment, supervision_.sysroot);
    setup.root =
        supervision_.attached ? JobRoot{supervision_.attached->pid, true} : JobRoot{keeper_.pid()};
    setup.overflow = supervision_.spool_overflow;
    setup.samples = supervision_.start_sampling != nullptr;
    setup.role = supervision_.role;
    setup.release_counters = supervision_.release_counters;
    setup.site_counters = supervision_.site_counters;
    return setup;
  }

  /// What no descriptor reports, and the capper's answers.
  void look_around() {
    causes_.look();
    if (cpu_ && cpu_->has_worked()) decide(policy::Worked{});
    const bool is_watched = board_.is_watched(clock_.now());
    if (supervision_.scheduled_end && (policy_.heeds_the_end() || is_watched)) {
      scheduled_end_ = supervision_.scheduled_end(policy_.heeds_the_end());
      // Each time, because our clock stands still while we are stopped.
      if (scheduled_end_) decide(policy::EndsAt{clock_.now() + (*scheduled_end_ - wall_now())});
    }
    look_at_progress();
    if (progress_.is_total_due(clock_.now())) run_.fate.progress = progress_.tally().total();
    if (board_.tick(clock_.now()) && is_watched) probe_.send(probe::ReadLoads{});
    if (!power_) return;
    for (const std::string& warning : power_->receive()) log_.warn_once(warning);
  }

  void look_at_progress() {
    if (const auto figures = progress_.look(policy_.holds_job())) probe_.send(*figures);
    for (const std::string& problem : progress_.tally().take_problems()) log_.warn_once(problem);
  }

  void take_errands() {
    if (!supervision_.errands) return;
    for (const Errand& errand : supervision_.errands->take_all()) {
      board_.note(errand, clock_.now());
      if (errand.kind == ErrandKind::show) {
        probe_.send(probe::ReadLoads{});
        continue;
      }
      decide(errand);
      if (errand.kind == ErrandKind::resume && run_.guard.active) probe_.send(probe::ReadNow{});
    }
  }

  void show_status() {
    if (!supervision_.show || !start_) return;
    RunStatus status{.standing = policy_.standing()};
    if (!board_.is_due(status.standing.doing, policy_.retries(), clock_.now())) return;
    status.job.span = {start_->wall, date_now()};
    status.job.fate = run_.fate;
    if (!policy_.outcome()) status.job.fate.cause = last_failure_;
    status.job.fate.progress = progress_.tally().total();
    status.step = progress_.tally().steps().latest();
    if (!status.step) status.step = status.job.fate.progress.steps.highest;
    status.steps_per_s = progress_.step_rate();
    status.loss = progress_.tally().loss();
    if (scheduled_end_) status.ends_at = date_now() + (*scheduled_end_ - wall_now());
    if (options_.time_limit) {
      const Time limit = date_now() + (*options_.time_limit - clock_.now());
      status.ends_at = std::min(limit, status.ends_at.value_or(limit));
    }
    board_.fill(status);
    supervision_.show(std::move(status));
  }

  void on_verdict(const policy::Verdict& verdict) {
    const bool needs_peers = has_peers_ && inspector_.is_for_restart();
    if (needs_peers && peers_.owes_an_answer() && !verdict.obstacle.empty())
      log_.say({"this task cannot restart with the others: " + verdict.obstacle});
    if (const auto settled = needs_peers ? peers_.put_to_vote(verdict) : verdict) decide(*settled);
  }

  void note_checkpoint(Time time, std::optional<std::string> path) {
    log_.note_checkpoint(time, std::move(path));
    decide(policy::Checkpointed{date_now() - time});
  }

  Time date_now() { return begin("").date(monotonic_now()); }

  void sleep_until_something_happens() {
    Duration limit = AwakeClock::kLongestSleep;
    if (const auto due = policy_.deadline()) limit = std::min(limit, *due - clock_.now());
    if (const auto due = probe_.deadline()) limit = std::min(limit, *due - monotonic_now());
    if (cpu_) limit = std::min(limit, cpu_->due() - monotonic_now());
    limit = std::max(std::min(limit, board_.deadline() - clock_.now()), Duration::zero());
    const bool stood_still = clock_.sleep(limit, [&] {
      wait_readable(
          {signals_.descriptor(), keeper_.descriptor(), probe_.descriptor(),
           inspector_.descriptor(), peers_.descriptor(), power_ ? power_->descriptor() : -1,
           supervision_.errands ? supervision_.errands->descriptor() : -1},
          limit);
    });
    if (stood_still) probe_.restart_patience();
  }

  void decide(const policy::Event& event) {
    for (const auto& action : policy_.on(event, clock_.now())) {
      std::visit([this](const auto& kind) { act(kind); }, action);
    }
    if (policy_.retries() > run_.fate.retries) last_failure_ = cause_of(policy_.last_failure());
    log_.update(policy_);
  }

  /// The job's time starts once it is known what there is to guard and to sample.
  const ClockAnchor& begin(const std::string& no_gpu_reason) {
    if (start_) return *start_;
    const ClockAnchor& start = start_.emplace(ClockAnchor::now());
    if (supervision_.start_sampling) {
      probe::StartSampling sampling = supervision_.start_sampling(start);
      sampling.no_gpu_reason = no_gpu_reason;
      probe_.send(sampling);
    }
    return start;
  }

  void run_unguarded(const std::string& no_gpu_reason) {
    begin(no_gpu_reason);
    decide(policy::Unguarded{});
  }

  // The probe's events.

  void hear(const probe::Event& event) {
    std::visit([this](const auto& kind) { on(kind); }, event);
  }

  void on(const probe::Inventory& /*inventory*/) {
    has_gpu_ = has_real_gpu_ = true;
    if (!options_.enabled) run_unguarded("");
  }

  void on(const probe::NoGpu& none) {
    if (start_) return;
    const bool on_cpu = options_.device.kind == DeviceChoice::Kind::cpu;
    const std::string reason =
        none.error.value_or(on_cpu ? "the job runs on the CPU" : "no GPU found");
    const bool asked_for =
        options_.device.kind == DeviceChoice::Kind::cuda || !options_.gpus.empty();
    if (on_cpu || !options_.enabled) {
      run_unguarded(reason);
    } else if (none.error || asked_for) {
      begin(reason);
      decide(policy::Heats{{{.text = reason}}});
    } else {
      log_.say({"no GPU found: the job is not guarded"});
      run_unguarded(reason);
    }
  }

  void on(const probe::Temperatures& temperatures) {
    // Readings that queued up while we were stopped must not launch anything.
    if (monotonic_now() - temperatures.read_at > kOldestUsefulReading) return;
    std::vector<Gpu> gpus;
    std::vector<int> indices;
    policy::Heats heats;
    for (const auto& reading : temperatures.gpus) {
      gpus.push_back(reading.gpu);
      indices.push_back(reading.gpu.index);
      board_.note_temperature(reading.gpu.index, reading.core_c,
                              limits_for(options_.thresholds, reading.gpu).pause_c);
      heats.gpus.push_back(judge(reading, options_.thresholds));
      if (!start_ && options_.thresholds.memory_pause_c && reading.core_c && !reading.memory_c) {
        log_.warn_once(
            fmt::format("GPU {} reports no memory temperature, so only its core is watched",
                        reading.gpu.index));
      }
    }
    board_.keep_only(indices);
    if (std::string guarded = listed_indices(gpus); guarded != guarded_) {
      guarded_ = std::move(guarded);
      log_.say({describe_guard(gpus, options_)});
      const Limits limits = lowest_limits(gpus, options_);
      run_.guard.pause_c = limits.pause_c;
      run_.guard.resume_c = limits.resume_c;
      run_.guard.critical_c = limits.critical_c;
      for (const auto& warning : threshold_warnings(options_.thresholds, gpus))
        log_.warn_once(warning);
    }
    has_gpu_ = run_.guard.active = true;
    run_.guard.simulated = options_.simulation.has_value();
    begin(options_.simulation ? "the GPU is simulated" : "");
    if (power_) {
      power_->read(temperatures, heats, policy_.holds_job());
      run_.guard.cappings = power_->cappings(false);
    }
    decide(heats);
  }

  void on(const probe::GpuLoads& loads) {
    constexpr double kBusyPercent = 10;
    board_.note(loads);
    double busiest = 0;
    for (const auto& load : loads.gpus) busiest = std::max(busiest, load.use_percent.value_or(0));
    if (busiest > 0) decide(policy::Worked{});
    if (busiest >= kBusyPercent && !is_at_work_ && !std::exchange(gpu_was_busy_, true))
      decide(policy::SignOfLife{});
  }

  void on(const probe::Faults& faults) {
    for (const CardFault& found : faults.found) {
      const bool is_a_programs = found.fault.blame() != Blame::card;
      if (is_a_programs && policy_.is_paused_by_owner()) continue;
      if (is_a_programs && !faults.cards_are_certain) {
        log_.suspect(found, date_now());
        continue;
      }
      const std::string text = log_.record(found, date_now());
      if (found.fault.needs_reset()) decide(policy::NeedsReset{text});
    }
  }

  void on(probe::SamplingFinished /*event*/) {}
  void on(const probe::Problem& problem) { log_.warn_once(problem.text); }

  // The keeper's events.

  template <class Event>
    requires std::is_constructible_v<policy::Event, Event>
  void on(const Event& event) {
    decide(event);
  }

  void on(keeper::Launched launched) { foreground_.note_launched(launched.pid); }
  void on(keeper::Typed typed) { decide(policy::Cancel{typed.signal, true}); }
  void on(const keeper::Problem& problem) { log_.say({problem.text, true}); }

  void on(keeper::Stopping stopping) { stopped_.push_back(stopping.process); }

  void on(keeper::HandlerSeen seen) {
    launcher_.note(seen);
    decide(policy::SignOfLife{});
  }

  void on(keeper::Asked asked) {
    launcher_.note(asked);
    decide(asked);
  }

  void on(keeper::Saved saved) {
    launcher_.note(saved);
    decide(saved);
    // A helper has named its checkpoint already.
    if (!launcher_.is_on_helper()) note_checkpoint(date_now(), std::nullopt);
  }

  void on(const HelperNews& news) {
    launcher_.note(news);
    causes_.note(news);
    has_peers_ = peers_.join(news);
    launcher_.note_peers(has_peers_);
    if (has_peers_) decide(policy::PeersKnown{});
    if (const auto checkpoint = log_.note(news)) note_checkpoint(date_now(), checkpoint);
    if (news.working && !std::exchange(is_at_work_, true)) decide(policy::SignOfLife{});
    decide(policy::HelperPresent{news.registered});
  }

  void on(const keeper::Surveyed& surveyed) {
    inspector_.on(surveyed);
    if (has_peers_ || launcher_.is_one_of_several_ranks() || has_other_ranks(surveyed.trainers))
      decide(policy::PeersWait{patience_of_ranks(supervision_.environment)});
  }

  void on(keeper::TrainersExited exited) {
    launcher_.note_exit(exited.code);
    decide(exited);
  }

  void on(keeper::Exited exited) {
    launcher_.note_exit(exited.code);
    if (!exited.killed) causes_.note_exit(exited.code);
    if (!exited.killed && exited.code != 0 && options_.retries > 0) look_for_last_faults();
    if (launcher_.is_refusal(exited.code)) decide(policy::ArgumentsRefused{});
    // The terminal signals the foreground job alone, so this is how we learn of it.
    if (const int signal = exited.code - 128;
        foreground_.is_the_jobs() && is_cancellation(signal) && signal != SIGTERM) {
      decide(policy::Cancel{signal, true});
    }
    decide(exited);
  }

  void on(keeper::Gone event) {
    foreground_.note_gone();
    progress_.note_gone();
    std::optional<FolderEntry> found;
    clock_.sleep(0s, [&] { found = launcher_.find_new_checkpoint(); });
    if (found) note_checkpoint(std::clamp(found->written, begin("").wall, date_now()), found->path);
    decide(event);
  }

  void on(keeper::Stopped stopped) {
    if (!foreground_.has_terminal()) return;
    // It wants the terminal, which `fg` has given to us in the meantime.
    if (stopped.signal != SIGTSTP && foreground_.lend()) {
      keeper_.send(keeper::Continue{});
    } else {
      suspend(true);
    }
  }

  // Signals.

  void on_signal(int signal) {
    if (signal == SIGTSTP && supervision_.attached) {
      log_.say({"Ctrl-Z would leave the job unguarded or frozen; Ctrl-C lets go of it"});
    } else if (signal == SIGTSTP) {
      suspend(false);
    } else if (is_cancellation(signal)) {
      decide(policy::Cancel{signal});
    } else {
      keeper_.send(keeper::SignalTrainers{signal});
    }
  }

  void suspend(bool with_pipeline) {
    keeper_.send(keeper::Suspend{});
    foreground_.take_back();
    clock_.sleep(0s, [&] { stop_as_by_terminal(with_pipeline); });
    probe_.restart_patience();
    foreground_.lend();
    keeper_.send(keeper::Continue{});
  }

  // The policy's actions.

  void act(policy::Launch launch) {
    if (supervision_.attached) {
      keeper_.send(LaunchPlan{});
      return;
    }
    const DeviceChoice& device = options_.device;
    std::string name = has_gpu_ || device.kind == DeviceChoice::Kind::cuda ? "cuda" : "cpu";
    if (device.index) name += fmt::format(":{}", *device.index);
    std::vector<policy::Say> remarks;
    LaunchPlan plan;
    clock_.sleep(0s, [&] { plan = launcher_.plan(launch, name, remarks); });
    for (const auto& remark : remarks) log_.say(remark);
    foreground_.prepare(plan);
    is_at_work_ = gpu_was_busy_ = false;
    causes_.note_launch();
    log_.note_launch();
    last_failure_.reset();
    plan.environment["JOBWARDEN_PROGRESS"] = progress_.note_launch();
    // Or a closed terminal would end it before we can ask it to save.
    plan.outlive_hangup = launcher_.has_answered_the_signal();
    keeper_.send(plan);
  }

  template <class Command>
    requires std::is_constructible_v<keeper::Command, Command>
  void act(const Command& command) {
    keeper_.send(command);
  }

  template <class Order>
    requires std::is_constructible_v<PeerOrder, Order>
  void act(const Order& order) {
    peers_.send(order);
  }

  void act(policy::Inspect order) { keeper_.send(inspector_.begin(order)); }

  void act(keeper::RequestCheckpoint command) {
    launcher_.note(command);
    keeper_.send(command);
  }

  void act(keeper::Freeze command) {
    keeper_.send(command);
    keeper_.send(keeper::Survey{kOnlyForPeers});
    foreground_.note_frozen();
    stopped_.clear();
  }

  void act(keeper::Thaw command) {
    foreground_.note_awake();
    keeper_.send(command);
  }

  void act(keeper::SignalAll command) {
    foreground_.note_awake();
    keeper_.send(command);
  }

  void act(policy::StopPolling /*action*/) { probe_.send(probe::StopTemperatures{}); }
  void act(const policy::Say& remark) { log_.say(remark); }

  void act(const policy::Record& record) {
    log_.record(record, begin("the GPU does not answer").date(monotonic_now()));
  }

  void act(const ErrandAnswer& answer) { board_.note(answer, clock_.now()); }

  const Supervision& supervision_;
  const GuardOptions& options_;
  const SignalInbox& signals_;
  Launcher launcher_;
  Inspector inspector_{launcher_};
  ProgressWatch progress_{launcher_.registry_address()};
  Foreground foreground_;
  KeeperLink keeper_;
  ProbeLink probe_;
  AwakeClock clock_;
  Policy policy_;
  CauseFinder causes_;
  PeerLink peers_;
  std::optional<CpuWatch> cpu_;
  std::optional<PowerLink> power_;
  std::optional<ClockAnchor> start_;
  std::string guarded_;
  bool has_gpu_ = false;
  bool has_real_gpu_ = false;
  bool is_at_work_ = false;  // As this launch's helper says.
  bool gpu_was_busy_ = false;
  bool has_peers_ = false;
  std::optional<Time> scheduled_end_;
  std::optional<JobCause> last_failure_;  // Until its retry.
  std::vector<ProcessId> stopped_;        // By an attached job's last freeze.
  StatusBoard board_;
  RunLog log_{supervision_};
  SupervisedRun& run_ = log_.run();
  LastReadings last_readings_{probe_, [this](const probe::Event& event) { hear(event); }};
};

}  // namespace

std::vector<int> supervised_signals(const GuardOptions& options) {
  return {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGUSR1, SIGUSR2, options.checkpoint_signal};
}

bool may_use_terminal() { return !is_ignored(SIGINT); }

SupervisedRun supervise(const Supervision& supervision, const SignalInbox& signals) {
  return Supervisor(supervision, signals).run();
}

}  // namespace jobwarden
