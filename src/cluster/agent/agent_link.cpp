#include "cluster/agent/agent_link.hpp"

#include "base/os/background.hpp"
#include "cluster/agent/agent_socket.hpp"

namespace jobwarden {
namespace {

// Without a spool of the host's, the socket is looked for in the home folder, which can hang.
constexpr Duration kAgentPatience = std::chrono::seconds(2);

/// Each event goes once, or again later if the agent was away.
void send_notices(const HostSpool& spool, Mailbox<std::optional<JobNotice>>& notices) {
  constexpr std::size_t kEventsPerNotice = 1000;
  std::optional<JobNotice> unsent;
  std::size_t events_sent = 0;
  for (bool goes_on = true; goes_on;) {
    wait_readable({notices.descriptor()}, unsent ? std::optional(kAgentPatience) : std::nullopt);
    for (auto& notice : notices.take_all()) {
      goes_on = notice.has_value();
      if (notice) unsent = std::move(notice);
    }
    while (unsent) {
      auto events = std::span(unsent->guard.events).subspan(events_sent);
      events = events.first(std::min(events.size(), kEventsPerNotice));
      JobNotice part = *unsent;
      part.guard.events.assign(events.begin(), events.end());
      if (!tell_agent(spool, part)) break;
      events_sent += events.size();
      if (events_sent == unsent->guard.events.size()) unsent.reset();
    }
  }
}

}  // namespace

AgentLink::AgentLink(std::optional<std::string> spool_dir, std::string scheduler_id)
    : spool_dir_(std::move(spool_dir)), scheduler_id_(std::move(scheduler_id)) {
  if (scheduler_id_.empty()) return;
  auto listens = in_background([folder = spool_dir_] { return agent_listens(HostSpool(folder)); });
  if (!ready_within(listens, kAgentPatience) || !listens.get()) return;
  sender_ = in_background(
      [folder = spool_dir_, notices = notices_] { send_notices(HostSpool(folder), *notices); });
}

AgentLink::~AgentLink() {
  notices_->post(std::nullopt);
  if (sender_.valid()) ready_within(sender_, kAgentPatience);
}

Result<void> AgentLink::borrow_counters() {
  return jobwarden::borrow_counters(HostSpool(spool_dir_)).map([&](Descriptor loan) {
    counters_ = std::move(loan);
  });
}

Descriptor AgentLink::reach_capper() const {
  auto asking = in_background(
      [folder = spool_dir_] { return or_throw(jobwarden::reach_capper(HostSpool(folder))); });
  return result_within(asking, kFilePatience).value_or(Descriptor());
}

void AgentLink::tell(const Job& run, const GuardHistory& guard) {
  constexpr std::size_t kLongestCommand = 16 << 10;
  if (!has_agent()) return;
  JobNotice notice{.cluster = run.cluster,
                   .scheduler_id = scheduler_id_,
                   .name = run.name,
                   .start = run.span.start,
                   .state = run.state,
                   .guard = guard,
                   .fate = run.command ? run.fate : run.fate.without_secrets(),
                   .tags = run.tags,
                   .request = run.request};
  if (run.command) notice.command = run.command->substr(0, kLongestCommand);
  if (run.exit_code) notice.end = run.span.end;
  notices_->post(std::move(notice));
}

}  // namespace jobwarden
