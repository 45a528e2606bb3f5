#include "guard/supervisor/peer_board.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "base/core/overloaded.hpp"
#include "base/core/text.hpp"
#include "base/os/clock.hpp"
#include "base/os/descriptor.hpp"

namespace jobwarden {
namespace {

using namespace std::chrono_literals;

constexpr Duration kVotePatience = 10s;
constexpr Duration kLongestPeerSilence = 30s;

// What a round's decision can be.
constexpr std::string_view kForPause = "pause";
constexpr std::string_view kForFailure = "failure";
constexpr std::string_view kVetoed = "vetoed";
constexpr std::string_view kUnanswered = "unanswered";

}  // namespace

PeerBoard::PeerBoard(Path folder, std::string own_name, int guards)
    : folder_(std::move(folder)), own_name_(std::move(own_name)), guards_(guards) {
  std::ignore = make_private_folder(folder_);
}

int PeerBoard::count(std::string_view prefix) const {
  return static_cast<int>(std::ranges::count_if(
      names_, [&](const std::string& name) { return name.starts_with(prefix); }));
}

std::string PeerBoard::name_in(int round, std::string_view word) const {
  return fmt::format("{}.{}.{}", round, word, own_name_);
}

void PeerBoard::mark(const std::string& name) const {
  const Descriptor file(::open((folder_ / name).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
}

void PeerBoard::decide(std::string_view decision) {
  const std::string name = fmt::format("{}.decision", round_);
  std::error_code taken;
  std::filesystem::create_symlink(decision, folder_ / name, taken);
  names_.push_back(name);
}

Duration PeerBoard::time_to_next_look() const {
  const bool is_busy = vote_ || demand_ || was_asked_ || restart_round_;
  return std::clamp<Duration>(guards_ * 10ms, is_busy ? 50ms : 200ms, 1s);
}

void PeerBoard::obey(const PeerOrder& order) {
  std::visit(Overloaded{[&](const Vote& vote) {
                          if (vote.round.value_or(round_) != round_ || restart_round_) {
                            news_.emplace_back(Declined{"the other tasks have gone on"});
                            return;
                          }
                          vote_ = vote;
                          voted_at_ = monotonic_now();
                          if (vote.agrees) mark(name_in(round_, "yes"));
                        },
                        [&](const policy::RestartPeers& demand) {
                          if (!restart_round_) demand_ = demand;
                        },
                        [&](policy::ExcusePeers) { mark(fmt::format("{}.owners", round_)); },
                        [&](policy::AwaitPeers) { is_ready_ = true; },
                        [&](const policy::LeavePeers& leaving) {
                          const auto& [state, code, cause] = leaving.outcome;
                          mark(fmt::format("end.{}.{}.{}.{}", own_name_, state_name(state), code,
                                           cause ? cause_name(*cause) : ""));
                        }},
             order);
}

std::vector<PeerNews> PeerBoard::look() {
  names_.clear();
  for (const Path& entry : entries_of(folder_)) names_.push_back(entry.filename());
  // If the file system hung or we were stopped, so may the others have been.
  const Duration now = monotonic_now();
  if (now - std::exchange(looked_at_, now) > 5s) listening_since_ = now;
  look_for_endings();
  if (!restart_round_) negotiate();
  if (restart_round_) await_the_others(*restart_round_);
  return std::exchange(news_, {});
}

void PeerBoard::look_for_endings() {
  for (const std::string& name : names_) {
    const auto part = split(name, '.');
    if (part.size() != 5 || part[0] != "end" || part[1] == own_name_) continue;
    const Outcome outcome{state_name.parse(part[2]).value_or(JobState::failed),
                          parse_number<int>(part[3]).value_or(1), cause_name.parse(part[4])};
    const bool is_news =
        !told_ending_ || (told_ending_ == JobState::completed && outcome.state != told_ending_);
    if (!is_news) continue;
    told_ending_ = outcome.state;
    news_.emplace_back(policy::PeerEnded{outcome});
  }
}

void PeerBoard::negotiate() {
  while (take_decision()) {
    if (restart_round_) return;
  }
  const int in_favour = count(fmt::format("{}.yes.", round_));
  if (demand_) {
    decide(demand_->after_failure ? kForFailure : kForPause);
  } else if (vote_ && !vote_->agrees) {
    decide(kVetoed);
  } else if (vote_ && (told_ending_ || monotonic_now() > voted_at_ + kVotePatience)) {
    decide(kUnanswered);
  } else if (vote_ && in_favour >= guards_) {
    decide(kForPause);
  } else if (!vote_ && in_favour > 0 && !std::exchange(was_asked_, true)) {
    news_.emplace_back(Proposed{round_});
  }
  take_decision();
}

bool PeerBoard::take_decision() {
  const std::string name = fmt::format("{}.decision", round_);
  if (count(name) == 0) return false;
  std::error_code unreadable;
  const std::string decision = std::filesystem::read_symlink(folder_ / name, unreadable);
  if (unreadable) return false;
  ::unlink((folder_ / name_in(round_, "yes")).c_str());
  ::unlink((folder_ / name_in(round_ - 1, "ready")).c_str());
  if (decision == kForPause || decision == kForFailure) {
    news_.emplace_back(
        policy::PeersRestart{decision == kForFailure, count(fmt::format("{}.owners", round_)) > 0});
    restart_round_ = round_;
    listening_since_ = monotonic_now();
    demand_.reset();
  } else if (vote_ || was_asked_) {
    news_.emplace_back(Declined{decision == kVetoed
                                    ? "another task of the training cannot be relaunched"
                                    : "another task of the training does not answer"});
  }
  ++round_;
  vote_.reset();
  was_asked_ = false;
  return true;
}

void PeerBoard::await_the_others(int round) {
  const auto beat = [&](int number) { return fmt::format("beat.{}.{}", own_name_, number); };
  if (const int second = static_cast<int>(to_seconds(monotonic_now())); second != beats_) {
    mark(beat(second));
    ::unlink((folder_ / beat(std::exchange(beats_, second))).c_str());
  }
  if (is_ready_ && count(name_in(round, "ready")) == 0) mark(name_in(round, "ready"));
  // The quickest may have launched, and failed again, already.
  const bool all_were_ready = count(fmt::format("{}.ready.", round)) >= guards_ ||
                              count(fmt::format("{}.decision", round + 1)) > 0;
  if (is_ready_ && all_were_ready) {
    news_.emplace_back(policy::PeersReady{});
    restart_round_.reset();
    is_ready_ = false;
  } else if (is_anyone_silent() && !told_ending_) {
    told_ending_ = JobState::interrupted;
    news_.emplace_back(policy::PeerEnded{{JobState::interrupted, 1, CauseKind::node_failure}});
  }
}

bool PeerBoard::is_anyone_silent() {
  const Duration now = monotonic_now();
  std::map<std::string, std::string> beats;
  for (const std::string& name : names_) {
    if (const auto part = split(name, '.'); part.size() == 3 && part[0] == "beat")
      beats[std::string(part[1])] += part[2];
  }
  for (const auto& [guard, beat] : beats) {
    if (auto& last = heard_[guard]; last.first != beat) last = {beat, now};
  }
  const auto is_alive = [&](const auto& guard) {
    return now - guard.second.second < kLongestPeerSilence;
  };
  return now - listening_since_ > kLongestPeerSilence &&
         std::ranges::count_if(heard_, is_alive) < guards_;
}

}  // namespace jobwarden
