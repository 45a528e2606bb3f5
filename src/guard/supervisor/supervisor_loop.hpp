#pragma once

#include "guard/relaunch/launcher.hpp"
#include "guard/supervisor/awake_clock.hpp"
#include "guard/supervisor/cause_finder.hpp"
#include "guard/supervisor/cpu_watch.hpp"
#include "guard/supervisor/foreground.hpp"
#include "guard/supervisor/inspector.hpp"
#include "guard/supervisor/last_readings.hpp"
#include "guard/supervisor/peer_link.hpp"
#include "guard/supervisor/power_link.hpp"
#include "guard/supervisor/progress_watch.hpp"
#include "guard/supervisor/run_log.hpp"
#include "guard/supervisor/status_board.hpp"
#include "guard/supervisor/supervisor.hpp"
#include "node/probe/probe_link.hpp"
#include "node/process/keeper_link.hpp"

namespace jobwarden {

/// Feeds the policy from the keeper, the probe and the signals, and does what it decides.
class Supervisor {
 public:
  Supervisor(const Supervision& supervision, const SignalInbox& signals);
  SupervisedRun run() &&;

 private:
  void finish();
  void give_up_without_keeper();
  std::optional<JobCause> cause_of(const Outcome& outcome);
  void look_for_last_faults();
  probe::Setup make_probe_setup() const;
  /// What no descriptor reports, and the capper's answers.
  void look_around();
  void look_at_progress();
  void take_errands();
  void show_status();
  void on_verdict(const policy::Verdict& verdict);
  void note_checkpoint(Time time, std::optional<std::string> path);
  Time date_now();
  void sleep_until_something_happens();
  void decide(const policy::Event& event);
  /// The job's time starts once it is known what there is to guard and to sample.
  const ClockAnchor& begin(const std::string& no_gpu_reason);
  void run_unguarded(const std::string& no_gpu_reason);

  // The probe's events.
  void hear(const probe::Event& event);
  void on(const probe::Inventory& inventory);
  void on(const probe::NoGpu& none);
  void on(const probe::Temperatures& temperatures);
  void on(const probe::GpuLoads& loads);
  void on(const probe::Faults& faults);
  void on(probe::SamplingFinished event);
  void on(const probe::Problem& problem);

  // The keeper's events.
  template <class Event>
    requires std::is_constructible_v<policy::Event, Event>
  void on(const Event& event) {
    decide(event);
  }
  void on(keeper::Launched launched);
  void on(keeper::Typed typed);
  void on(const keeper::Problem& problem);
  void on(keeper::Stopping stopping);
  void on(keeper::HandlerSeen seen);
  void on(keeper::Asked asked);
  void on(keeper::Saved saved);
  void on(const HelperNews& news);
  void on(const keeper::Surveyed& surveyed);
  void on(keeper::TrainersExited exited);
  void on(keeper::Exited exited);
  void on(keeper::Gone event);
  void on(keeper::Stopped stopped);

  // Signals.
  void on_signal(int signal);
  void suspend(bool with_pipeline);

  // The policy's actions.
  void act(policy::Launch launch);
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
  void act(policy::Inspect order);
  void act(keeper::RequestCheckpoint command);
  void act(keeper::Freeze command);
  void act(keeper::Thaw command);
  void act(keeper::SignalAll command);
  void act(policy::StopPolling action);
  void act(const policy::Say& remark);
  void act(const policy::Record& record);
  void act(const ErrandAnswer& answer);

  static constexpr Duration kOldestUsefulReading = std::chrono::seconds(2);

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

}  // namespace jobwarden
