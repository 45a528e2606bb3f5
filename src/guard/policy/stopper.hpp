#pragma once

#include <cstdint>
#include <optional>

#include "guard/policy/job_control.hpp"
#include "guard/policy/rules.hpp"
#include "guard/policy/saver.hpp"

namespace jobwarden::policy {

/// How to stop: takes a live job through its save, and then freezes, kills or signals it.
/// It does not know why.
class Stopper {
 public:
  Stopper(Orders& orders, JobControl& job, const GuardOptions& options)
      : orders_(orders), job_(job), options_(options), request_(orders, options.checkpoint_grace) {}

  /// Also changes the way of a stop that is under way.
  void stop(Way way);
  void cancel(Cancel cancel);
  /// Thaws the job.
  void let_go();
  void kill();
  /// Sends SIGTERM, once a save that is under way is over.
  void terminate();
  /// Has a job that is free_to_save() save, and leaves it running or frozen as it was.
  void save_and_go_on();
  /// Likewise, unless the job might exit for it and could not be launched again.
  void save_if_safe();
  /// As stop(), but a job that is frozen with its work saved is killed after all, if `way` allows.
  void stop_anew(Way way);
  /// Kills the job if its ranks, which have saved for another guard, can be relaunched.
  void judge_for_peer();

  bool is_free_to_save() const { return job_.is_live() && is_at_rest() && way_ < Way::restart; }
  bool is_known_to_save() const {
    return helper_present_ || request_.signal_works() || options_.expects_checkpoints();
  }
  bool is_at_rest() const { return step_ == Step::idle && !saver_.is_waiting(); }
  /// Why it last did not save, or was frozen instead of killed. May be empty.
  const std::string& obstacle() const { return obstacle_; }
  bool awaits_answer() const { return request_.is(Request::sent) && job_.is_live(); }
  /// For how long it has been waiting for a save, if it is.
  std::optional<Duration> waited() const {
    return saver_.is_waiting() ? std::optional(saver_.waited()) : std::nullopt;
  }
  bool work_is_saved() const { return work_is_saved_; }

  /// Whether the job is frozen, with nothing left to decide.
  bool holds_job() const { return job_.is(JobControl::State::frozen) && step_ != Step::judging; }
  bool is_deciding() const { return step_ == Step::judging; }
  bool helper_present() const { return helper_present_; }
  int unacknowledged_kills() const { return unacknowledged_kills_; }

  /// Whether the job has exited after a save that it was to go on from. Given once.
  bool take_exit_after_save() { return std::exchange(exited_after_save_, false); }
  /// The code with which the job has ended by itself. Given once.
  std::optional<int> take_own_exit() { return std::exchange(own_exit_, std::nullopt); }

  Deadline deadline() const {
    return earliest({verdict_due_, saver_.deadline(), request_.deadline()});
  }
  void check_deadlines();

  void on(HelperPresent helper) { helper_present_ = helper.present; }
  void on(const Verdict& verdict);
  void on(keeper::Saved event);
  void on(keeper::TrainersExited exited);
  void on(keeper::Exited exited);
  void on(keeper::Gone event);
  void on(const auto& news_of_the_request) {
    if (const auto miss = saver_.on(news_of_the_request)) without_save(*miss);
  }

 private:
  enum class Step : std::uint8_t {
    idle,
    checking,  // Whether it is safe to ask.
    judging    // What its answer or its exit means. The job is frozen meanwhile.
  };
  using Request = SaveRequest::State;

  void rest();
  void inspect(Step step);
  bool is_unrelated_exit(int code) const;
  void save(Way way);
  void without_save(const Saver::Miss& miss);
  void ask_if_allowed(const Verdict& verdict);
  void judge_save(const Verdict& verdict);
  void judge_exit(int code, const Verdict& verdict);
  void hold(const std::string& why);
  void pass_signal_on(Duration patience);
  void warn_of_unsaved_work(bool timed_out);
  void note_open_request();

  Orders& orders_;
  JobControl& job_;
  const GuardOptions& options_;
  SaveRequest request_;
  Saver saver_{orders_, job_, request_, options_};
  std::optional<Way> way_;
  Step step_ = Step::idle;
  Deadline verdict_due_;
  int inspections_ = 0;
  Cancel cancel_;
  bool helper_present_ = false;
  bool work_is_saved_ = false;    // And the job has been frozen ever since.
  std::optional<int> exit_code_;  // Of the trainers or of the job, after the request.
  bool job_exited_ = false;
  bool exited_after_save_ = false;
  std::string last_miss_;
  std::string obstacle_;
  std::optional<int> own_exit_;
  int unacknowledged_kills_ = 0;
};

}  // namespace jobwarden::policy
