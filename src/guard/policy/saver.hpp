#pragma once

#include <optional>
#include <string>

#include "guard/policy/job_control.hpp"
#include "guard/policy/rules.hpp"
#include "guard/policy/save_request.hpp"

namespace jobwarden::policy {

/// Waits for a checkpoint: for a handler, for the job's turn in its folder, and for the answer.
class Saver {
 public:
  /// Why the wait has ended without one.
  struct Miss {
    std::string why;
    bool timed_out = false;
    bool was_asked = false;
  };

  Saver(Orders& orders, JobControl& job, SaveRequest& request, const GuardOptions& options)
      : orders_(orders), job_(job), request_(request), options_(options) {}

  bool is_waiting() const { return way_.has_value(); }
  Duration waited() const { return orders_.now() - began_at_; }

  /// A wait that is under way goes on, for the new way's purpose.
  void begin(Way way);
  void shorten_to(Duration limit) { deadline_ = earliest({deadline_, orders_.now() + limit}); }
  void end();

  Deadline deadline() const { return deadline_; }
  std::optional<Miss> check_deadline();

  std::optional<Miss> on(keeper::NoHandler event);
  std::optional<Miss> on(const keeper::CannotAsk& event);
  std::optional<Miss> on(keeper::Queued event);
  std::optional<Miss> on(keeper::TurnCame event);
  std::optional<Miss> on(keeper::Asked asked);
  std::optional<Miss> on(const keeper::SaveFailed& failed);

 private:
  void ask();
  void wait_in_queue();

  Orders& orders_;
  JobControl& job_;
  SaveRequest& request_;
  const GuardOptions& options_;
  std::optional<Way> way_;
  Duration began_at_{};
  Deadline deadline_;
};

}  // namespace jobwarden::policy
