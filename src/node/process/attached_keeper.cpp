#include "node/process/attached_keeper.hpp"

#include <algorithm>
#include <csignal>
#include <ranges>
#include <set>

#include "base/core/overloaded.hpp"
#include "base/os/wire.hpp"
#include "node/process/keeper_protocol.hpp"
#include "node/process/process_tree.hpp"

namespace jobwarden {
namespace {

class AttachedKeeper {
 public:
  AttachedKeeper(Channel& supervisor, ProcessId root) : supervisor_(supervisor), root_(root) {}
  AttachedKeeper(const AttachedKeeper&) = delete;
  AttachedKeeper& operator=(const AttachedKeeper&) = delete;
  ~AttachedKeeper() { thaw(); }

  void run() {
    using namespace std::chrono_literals;
    while (!supervisor_.closed()) {
      wait_readable({supervisor_.descriptor()}, is_frozen_ ? 100ms : 250ms);
      while (const auto message = supervisor_.receive()) obey(from_wire<keeper::Command>(*message));
      if (!is_attached_) continue;
      if (!is_alive(root_)) {
        tell(keeper::Exited{});
        let_go();
      } else if (is_frozen_) {
        freeze();
      } else {
        look_for_members();
      }
    }
  }

 private:
  void tell(const keeper::Event& event) const { supervisor_.send(to_wire(event)); }

  void obey(const keeper::Command& command) {
    std::visit(Overloaded{[&](const LaunchPlan& /*plan*/) { is_attached_ = true; },
                          [&](keeper::Freeze /*command*/) { freeze(); },
                          [&](keeper::Thaw /*command*/) { thaw(); },
                          [&](keeper::Kill /*command*/) { let_go(); },
                          [&](keeper::SignalAll /*command*/) { let_go(); },
                          [&](keeper::Release /*command*/) { let_go(); },
                          [](const auto& /*for_a_job_of_our_own*/) {}},
               command);
  }

  /// One whose parent has ended is no longer below the root, but still the job's.
  std::vector<ProcessInfo> look_for_members() {
    std::vector<ProcessInfo> found;
    std::set<ProcessId> ids;
    for (const ProcessId known : members_) {
      if (ids.contains(known) || !is_alive(known)) continue;
      for (const ProcessInfo& process : processes_of({known.pid, true})) {
        if (ids.insert(process.id).second) found.push_back(process);
      }
    }
    members_.clear();
    for (const ProcessInfo& process : found) members_.push_back(process.id);
    return found;
  }

  void freeze() {
    constexpr int kMostPasses = 100;
    is_frozen_ = is_attached_;
    bool has_new = is_frozen_;
    for (int pass = 0; has_new && pass < kMostPasses; ++pass) {
      has_new = false;
      for (const ProcessInfo& process : look_for_members()) {
        if (!is_to_be_frozen(process)) continue;
        if (stopped_.insert(process.id).second) {
          has_new = true;
          tell(keeper::Stopping{process.id});
        }
        send_signal(process.id, SIGSTOP);
      }
    }
  }

  /// Children first, and only those that we stopped.
  void thaw() {
    for (const ProcessId member : std::views::reverse(members_)) {
      if (stopped_.contains(member)) send_signal(member, SIGCONT);
    }
    stopped_.clear();
    is_frozen_ = false;
  }

  void let_go() {
    thaw();
    if (std::exchange(is_attached_, false)) tell(keeper::Gone{});
  }

  Channel& supervisor_;
  ProcessId root_;
  std::vector<ProcessId> members_{root_};  // Parents first.
  std::set<ProcessId> stopped_;
  bool is_attached_ = false;
  bool is_frozen_ = false;
};

}  // namespace

void keep_attached(Channel& supervisor, ProcessId root) { AttachedKeeper(supervisor, root).run(); }

}  // namespace jobwarden
