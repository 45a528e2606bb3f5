#pragma once

#include <map>

#include "base/os/descriptor.hpp"
#include "cluster/agent/agent_cappers.hpp"
#include "storage/shipping/host_spool.hpp"

/// How jobs, which cannot write to the store, reach their node's agent.
namespace jobwarden {

bool agent_listens(const HostSpool& spool);

/// Never waits. False if no agent listens.
bool tell_agent(const HostSpool& spool, const JobNotice& notice);

/// The agent leaves the CPU counters alone until the descriptor is closed. There is none if no
/// agent listens.
Result<Descriptor> borrow_counters(const HostSpool& spool);

/// A line to a capper that the agent has started for this process.
Result<Descriptor> reach_capper(const HostSpool& spool);

/// The agent's end. It takes the sender's name from the kernel, and nothing else on trust.
class AgentSocket {
 public:
  /// Without `cappers`, it caps no power.
  AgentSocket(const HostSpool& spool, bool lends_counters, AgentCappers* cappers = nullptr);
  AgentSocket(const AgentSocket&) = delete;
  AgentSocket& operator=(const AgentSocket&) = delete;
  ~AgentSocket();

  /// To wait on before serve().
  std::vector<int> descriptors() const;
  /// Never waits. `release` is called with a user's name before that user is told to go ahead.
  std::vector<JobNotice> serve(const std::function<void(const std::string& user)>& release);
  bool counters_are_lent() const;

 private:
  struct Caller {
    Descriptor socket;
    uid_t user = 0;
    bool has_counters = false;
  };

  void accept_callers();
  std::optional<JobNotice> vet(const std::string& message, uid_t user);

  Path path_;
  bool lends_counters_;
  AgentCappers* cappers_;
  Descriptor listener_;
  std::vector<Caller> callers_;
  std::map<uid_t, std::size_t> bytes_this_minute_;
  Duration minute_ends_{};
};

}  // namespace jobwarden
