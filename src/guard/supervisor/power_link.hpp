#pragma once

#include <map>

#include "guard/policy/messages.hpp"
#include "guard/policy/power_governor.hpp"
#include "node/power/capper.hpp"

namespace jobwarden {

/// Has a capper set the limits that a PowerGovernor chooses, for each of the job's cards.
class PowerLink {
 public:
  /// Takes the agent's capper if there is one, and otherwise starts its own.
  PowerLink(Descriptor agents_capper, const std::string& program, const std::string& sysroot);

  int descriptor() { return line().closed() ? -1 : line().descriptor(); }
  /// What the user should know.
  std::vector<std::string> receive();

  void read(const probe::Temperatures& temperatures, const policy::Heats& heats, bool job_is_held);

  /// For the journal and the agent, so it changes only now and then, unless `exactly`.
  const std::vector<PowerCapping>& cappings(bool exactly);

 private:
  struct Card {
    int index = 0;
    std::optional<PowerGovernor> governor;
    std::optional<PowerCapping> earlier;  // Under governors that it has lost.
    Duration ask_at{};
    bool is_hot = false;
  };

  Channel& line() { return own_ ? own_->channel() : agents_; }
  void govern(const std::string& name, Card& card, const PowerGovernor::Reading& reading);
  static std::optional<PowerCapping> capping_of(const Card& card);
  static void lose(Card& card, Duration ask_at);

  Channel agents_;
  std::optional<Capper> own_;
  std::map<std::string, Card> cards_;
  std::vector<PowerCapping> cappings_;
  Duration refresh_at_{};
};

}  // namespace jobwarden
