#pragma once

#include <future>
#include <memory>

#include "base/os/descriptor.hpp"
#include "base/os/mailbox.hpp"
#include "model/job/job_notice.hpp"

namespace jobwarden {

/// A run's line to the agent of its node. Without an agent it does nothing.
class AgentLink {
 public:
  /// `scheduler_id` is empty outside a scheduler's job.
  AgentLink(std::optional<std::string> spool_dir, std::string scheduler_id);
  AgentLink(const AgentLink&) = delete;
  AgentLink& operator=(const AgentLink&) = delete;
  ~AgentLink();

  /// Whether there is a scheduler's job and an agent, so that the cluster accounts for the run.
  bool has_agent() const { return sender_.valid(); }

  /// The agent leaves the CPU counters alone for as long as this link lives.
  Result<void> borrow_counters();

  /// A line to a capper of the agent's, if it starts one. This needs no scheduler's job.
  Descriptor reach_capper() const;

  /// Never waits.
  void tell(const Job& run, const GuardHistory& guard);

 private:
  using Notices = Mailbox<std::optional<JobNotice>>;  // Nothing ends the sending.

  std::optional<std::string> spool_dir_;
  std::string scheduler_id_;
  std::shared_ptr<Notices> notices_ = std::make_shared<Notices>(2);
  std::future<void> sender_;
  Descriptor counters_;
};

}  // namespace jobwarden
