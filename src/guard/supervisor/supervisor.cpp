#include "guard/supervisor/supervisor.hpp"

#include <unistd.h>

#include <algorithm>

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
#include "guard/supervisor/peer_link.hpp"
#include "guard/supervisor/power_link.hpp"
#include "guard/supervisor/probe_setup.hpp"
#include "node/probe/probe_link.hpp"
#include "node/process/keeper_link.hpp"
#include "node/process/process_tree.hpp"

namespace jobwarden {
namespace {

using namespace std::chrono_literals;

constexpr Duration kOldestUsefulReading = 2s;
constexpr Duration kLastSamplePatience = 2s;
constexpr int kOnlyForPeers = -1;  // The number of a survey that no inspection waits for.

bool is_cancellation(int signal) {
  return signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT;
}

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
                 options_.checkpoint_grace, launcher_.registry_address()}),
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
      while (const auto event = probe_.receive()) {
        std::visit([this](const auto& kind) { on(kind); }, *event);
      }
      if (const auto verdict = inspector_.take_verdict()) on_verdict(*verdict);
      for (const auto& event : peers_.receive()) decide(event);
      look_around();
      if (!start_ && !options_.enabled && clock_.now() >= kOldestUsefulReading) run_unguarded("");
      decide(policy::Tick{});
    }
    if (!policy_.outcome()) {
      kill_marked_processes(launcher_.marker());
      say({"the keeper process was killed, so the job was killed too", true});
    }
    foreground_.take_back();
    const ClockAnchor start = start_.value_or(ClockAnchor::now());
    run_.outcome = policy_.outcome().value_or(Outcome{JobState::interrupted, 128 + SIGKILL});
    if (auto& saved = run_.fate.last_checkpoint) saved->work_after = policy_.unsaved_work();
    if (run_.made_progress && launcher_.has_begun_anew()) {
      run_.made_progress = false;
      say(
          {"the job got no resume arguments and read no checkpoint in --checkpoint-dir, so it "
           "seems to have started from zero",
           true});
    }
    run_.fate.cause = causes_.cause_of(run_.outcome);
    if (power_) run_.guard.cappings = power_->cappings(true);
    power_.reset();
    if (supervision_.sample_until && run_.outcome.exit_code == 0)
      sample_until(supervision_.sample_until());
    run_.span = {start.wall, start.date(finish_sampling())};
    return std::move(run_);
  }

 private:
  probe::Setup make_probe_setup() const {
    probe::Setup setup = probe_setup(options_, supervision_.environment, supervision_.sysroot);
    setup.keeper = keeper_.pid();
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
    if (supervision_.scheduled_end && policy_.heeds_the_end()) {
      // Each time, because our clock stands still while we are stopped.
      if (const auto end = supervision_.scheduled_end())
        decide(policy::EndsAt{clock_.now() + (*end - wall_now())});
    }
    if (!power_) return;
    for (const std::string& warning : power_->receive()) warn_once(warning);
  }

  void on_verdict(const policy::Verdict& verdict) {
    const bool needs_peers = has_peers_ && inspector_.is_for_restart();
    if (needs_peers && peers_.owes_an_answer() && !verdict.obstacle.empty())
      say({"this task cannot restart with the others: " + verdict.obstacle});
    if (const auto settled = needs_peers ? peers_.put_to_vote(verdict) : verdict) decide(*settled);
  }

  void note_checkpoint(Time time, std::optional<std::string> path) {
    run_.fate.last_checkpoint = {time, std::move(path)};
    run_.made_progress = run_.made_progress || !starts_over_;
    decide(policy::Checkpointed{date_now() - time});
  }

  Time date_now() { return begin("").date(monotonic_now()); }

  void sleep_until_something_happens() {
    Duration limit = AwakeClock::kLongestSleep;
    if (const auto due = policy_.deadline()) limit = std::min(limit, *due - clock_.now());
    if (const auto due = probe_.deadline()) limit = std::min(limit, *due - monotonic_now());
    if (cpu_) limit = std::min(limit, cpu_->due() - monotonic_now());
    limit = std::max(limit, Duration::zero());
    const bool stood_still = clock_.sleep(limit, [&] {
      wait_readable(
          {signals_.descriptor(), keeper_.descriptor(), probe_.descriptor(),
           inspector_.descriptor(), peers_.descriptor(), power_ ? power_->descriptor() : -1},
          limit);
    });
    if (stood_still) probe_.restart_patience();
  }

  void decide(const policy::Event& event) {
    for (const auto& action : policy_.on(event, clock_.now())) {
      std::visit([this](const auto& kind) { act(kind); }, action);
    }
    run_.guard.total_pause_events = policy_.pause_events();
    run_.guard.total_paused = policy_.paused();
    if (run_.guard.active) {
      run_.guard.total_saving = policy_.saving();
      run_.guard.total_restarting = policy_.restarting();
    }
    run_.guard.unacknowledged_kills = policy_.unacknowledged_kills();
    run_.fate.retries = policy_.retries();
    if (supervision_.progress && (run_.guard != told_ || run_.fate != told_fate_))
      supervision_.progress(told_ = run_.guard, told_fate_ = run_.fate);
  }

  void say(const policy::Say& remark) {
    if (remark.warning) {
      if (std::ranges::count(run_.warnings, remark.text) == 0) run_.warnings.push_back(remark.text);
    }
    supervision_.say(remark);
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

  void sample_until(const std::future<void>& enough) {
    probe_.send(probe::StopTemperatures{});
    while (!ready_within(enough, 20ms)) {
      while (const auto signal = signals_.next()) {
        if (is_cancellation(*signal)) return;
      }
      while (const auto event = probe_.receive()) {
        if (const auto* problem = std::get_if<probe::Problem>(&*event)) on(*problem);
      }
    }
  }

  /// Returns the monotonic time of the last sample.
  Duration finish_sampling() {
    const Duration now = monotonic_now();
    if (!start_ || !supervision_.start_sampling) return now;
    probe_.send(probe::FinishSampling{});
    while (probe_.descriptor() >= 0 && monotonic_now() < now + kLastSamplePatience) {
      wait_readable({probe_.descriptor()}, now + kLastSamplePatience - monotonic_now());
      while (const auto event = probe_.receive()) {
        if (const auto* finished = std::get_if<probe::SamplingFinished>(&*event))
          return finished->last_round;
        if (const auto* problem = std::get_if<probe::Problem>(&*event)) on(*problem);
      }
    }
    say({"the probe did not deliver its last samples", true});
    return now;
  }

  // The probe's events.

  void on(const probe::Inventory& /*inventory*/) {
    has_gpu_ = true;
    if (!options_.enabled) run_unguarded("");
  }

  void on(const probe::NoGpu& none) {
    if (start_) return;
    const bool on_cpu = options_.device.kind == Device::Kind::cpu;
    const std::string reason =
        none.error.value_or(on_cpu ? "the job runs on the CPU" : "no GPU found");
    const bool asked_for = options_.device.kind == Device::Kind::cuda || !options_.gpus.empty();
    if (on_cpu || !options_.enabled) {
      run_unguarded(reason);
    } else if (none.error || asked_for) {
      begin(reason);
      decide(policy::Heats{{{.text = reason}}});
    } else {
      say({"no GPU found: the job is not guarded"});
      run_unguarded(reason);
    }
  }

  void on(const probe::Temperatures& temperatures) {
    // Readings that queued up while we were stopped must not launch anything.
    if (monotonic_now() - temperatures.read_at > kOldestUsefulReading) return;
    std::vector<Gpu> gpus;
    policy::Heats heats;
    for (const auto& reading : temperatures.gpus) {
      gpus.push_back(reading.gpu);
      heats.gpus.push_back(judge(reading, options_.thresholds));
      if (!start_ && options_.thresholds.memory_pause_c && reading.core_c && !reading.memory_c) {
        warn_once(fmt::format("GPU {} reports no memory temperature, so only its core is watched",
                              reading.gpu.index));
      }
    }
    if (std::string guarded = listed_indices(gpus); guarded != guarded_) {
      guarded_ = std::move(guarded);
      say({describe_guard(gpus, options_)});
      const Limits limits = lowest_limits(gpus, options_);
      run_.guard.pause_c = limits.pause_c;
      run_.guard.resume_c = limits.resume_c;
      run_.guard.critical_c = limits.critical_c;
      for (const auto& warning : threshold_warnings(options_.thresholds, gpus)) warn_once(warning);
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

  void on(probe::GpuUse use) {
    constexpr double kBusyPercent = 10;
    decide(policy::Worked{});
    if (use.percent >= kBusyPercent && !is_at_work_ && !std::exchange(gpu_was_busy_, true))
      decide(policy::SignOfLife{});
  }

  void on(probe::SamplingFinished /*event*/) {}
  void on(const probe::Problem& problem) { warn_once(problem.text); }

  void warn_once(const std::string& text) {
    if (std::ranges::count(run_.warnings, text) == 0) say({text, true});
  }

  // The keeper's events.

  template <class Event>
    requires std::is_constructible_v<policy::Event, Event>
  void on(const Event& event) {
    decide(event);
  }

  void on(keeper::Launched launched) { foreground_.note_launched(launched.pid); }
  void on(keeper::Typed typed) { decide(policy::Cancel{typed.signal, true}); }
  void on(const keeper::Problem& problem) { say({problem.text, true}); }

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
    starts_over_ = news.starts_over;
    if (!news.checkpoint.empty() &&
        std::exchange(helpers_checkpoint_, news.checkpoint) != news.checkpoint)
      note_checkpoint(date_now(), news.checkpoint);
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
    if (signal == SIGTSTP) {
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
    const Device& device = options_.device;
    std::string name = has_gpu_ || device.kind == Device::Kind::cuda ? "cuda" : "cpu";
    if (device.index) name += fmt::format(":{}", *device.index);
    std::vector<policy::Say> remarks;
    LaunchPlan plan;
    clock_.sleep(0s, [&] { plan = launcher_.plan(launch, name, remarks); });
    for (const auto& remark : remarks) say(remark);
    foreground_.prepare(plan);
    is_at_work_ = gpu_was_busy_ = false;
    causes_.note_launch();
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
  void act(const policy::Say& remark) { say(remark); }

  void act(const policy::Record& record) {
    run_.guard.active = true;
    const ClockAnchor& start = begin("the GPU does not answer");
    GuardEvent event{start.date(monotonic_now()), record.kind};
    const auto& reading = record.reading;
    if (reading) event.gpu = std::to_string(reading->gpu);
    if (reading && reading->temp_c) {
      event.temp_c = reading->temp_c;
      event.sensor = sensor_name(reading->sensor);
      event.threshold_c = reading->threshold_c;
    }
    run_.guard.events.push_back(std::move(event));
  }

  const Supervision& supervision_;
  const GuardOptions& options_;
  const SignalInbox& signals_;
  Launcher launcher_;
  Inspector inspector_{launcher_};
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
  bool is_at_work_ = false;  // As this launch's helper says.
  bool gpu_was_busy_ = false;
  bool has_peers_ = false;
  bool starts_over_ = false;
  std::string helpers_checkpoint_;
  SupervisedRun run_;
  GuardHistory told_;
  Fate told_fate_;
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
