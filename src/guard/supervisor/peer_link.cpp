#include "guard/supervisor/peer_link.hpp"

#include "base/core/overloaded.hpp"
#include "base/os/background.hpp"

namespace jobwarden {
namespace {

void attend(PeerBoard board, Mailbox<std::optional<PeerOrder>>& orders, Mailbox<PeerNews>& news) {
  while (true) {
    wait_readable({orders.descriptor()}, board.time_to_next_look());
    for (const auto& order : orders.take_all()) {
      if (!order) return;
      board.obey(*order);
    }
    for (PeerNews& item : board.look()) news.post(std::move(item));
  }
}

}  // namespace

PeerLink::~PeerLink() {
  orders_->post(std::nullopt);
  if (thread_.valid()) ready_within(thread_, std::chrono::seconds(2));
}

bool PeerLink::join(const HelperNews& news) {
  if (!folder_ || news.group.empty() || news.guards < 2) return false;
  if (group_.empty()) {
    group_ = news.group;
    thread_ = in_background([folder = *folder_ / (group_ + ".ranks"), name = own_name_,
                             guards = news.guards, orders = orders_, box = news_] {
      attend(PeerBoard(folder, name, guards), *orders, *box);
    });
  }
  return news.group == group_;
}

std::optional<policy::Verdict> PeerLink::put_to_vote(const policy::Verdict& verdict) {
  const bool agrees = verdict.obstacle.empty();
  const auto round = std::exchange(proposed_round_, std::nullopt);
  if (agrees || round) send(Vote{agrees, round});
  if (!agrees) return verdict;
  in_vote_ = verdict;
  return std::nullopt;
}

std::vector<policy::Event> PeerLink::receive() {
  std::vector<policy::Event> events;
  for (const PeerNews& item : news_->take_all()) {
    std::visit(Overloaded{[&](Proposed proposed) {
                            proposed_round_ = proposed.round;
                            events.emplace_back(policy::PeerProposes{});
                          },
                          [&](const Declined& declined) {
                            proposed_round_.reset();
                            if (auto verdict = std::exchange(in_vote_, std::nullopt)) {
                              verdict->obstacle = declined.why;
                              events.emplace_back(*verdict);
                            }
                          },
                          [&](policy::PeersRestart restart) {
                            proposed_round_.reset();
                            in_vote_.reset();
                            events.emplace_back(restart);
                          },
                          [&](const auto& other) { events.emplace_back(other); }},
               item);
  }
  return events;
}

}  // namespace jobwarden
