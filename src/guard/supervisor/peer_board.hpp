#pragma once

#include <map>
#include <variant>
#include <vector>

#include "base/os/files.hpp"
#include "guard/policy/messages.hpp"

namespace jobwarden {

/// This guard has found whether its ranks could be relaunched.
struct Vote {
  bool agrees = false;
  std::optional<int> round;  ///< Set if it answers another's proposal.
};
using PeerOrder = std::variant<Vote, policy::RestartPeers, policy::ExcusePeers, policy::AwaitPeers,
                               policy::LeavePeers>;

struct Proposed {
  int round = 0;
};
/// The ranks are not restarted, for this reason.
struct Declined {
  std::string why;
};
using PeerNews =
    std::variant<Proposed, Declined, policy::PeersRestart, policy::PeersReady, policy::PeerEnded>;

/// One guard's view of the folder in which the guards of a training agree. Any call can hang.
///
/// All that they say is in the names of files, because NFS checks a listing anew where it may
/// remember that a file was missing. Each round has one decision, a link that only one can make.
class PeerBoard {
 public:
  PeerBoard(Path folder, std::string own_name, int guards);

  void obey(const PeerOrder& order);
  std::vector<PeerNews> look();
  /// Longer the more guards there are, to spare the file system.
  Duration time_to_next_look() const;

 private:
  int count(std::string_view prefix) const;
  std::string name_in(int round, std::string_view word) const;
  void mark(const std::string& name) const;
  void decide(std::string_view decision);

  void look_for_endings();
  void negotiate();
  bool take_decision();
  void await_the_others(int round);
  bool is_anyone_silent();

  Path folder_;
  std::string own_name_;
  int guards_;
  std::vector<std::string> names_;  // As last listed.
  std::vector<PeerNews> news_;
  Duration looked_at_{};

  int round_ = 0;
  bool was_asked_ = false;
  std::optional<Vote> vote_;
  Duration voted_at_{};
  std::optional<policy::RestartPeers> demand_;

  std::optional<int> restart_round_;  // Decided, but not yet launched.
  bool is_ready_ = false;
  int beats_ = 0;
  std::map<std::string, std::pair<std::string, Duration>>
      heard_;  // By guard: its beat, and since when.
  Duration listening_since_{};
  std::optional<JobState> told_ending_;
};

}  // namespace jobwarden
