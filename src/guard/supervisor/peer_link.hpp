#pragma once

#include <future>
#include <memory>

#include "base/os/mailbox.hpp"
#include "guard/supervisor/peer_board.hpp"
#include "node/process/helper_news.hpp"

namespace jobwarden {

/// The supervisor's line to the other guards of its training. No call waits for the file system.
class PeerLink {
 public:
  /// `folder` is shared by the tasks of a step. Without one there are no peers.
  PeerLink(std::optional<Path> folder, std::string own_name)
      : folder_(std::move(folder)), own_name_(std::move(own_name)) {}
  PeerLink(const PeerLink&) = delete;
  PeerLink& operator=(const PeerLink&) = delete;
  /// Waits a little for our last word to be written.
  ~PeerLink();

  /// True if the training that the helpers speak of is that of this link's peers.
  bool join(const HelperNews& news);

  /// A verdict that would have the job killed counts only if all guards have one like it.
  /// Returns it if it is final already.
  std::optional<policy::Verdict> put_to_vote(const policy::Verdict& verdict);
  bool owes_an_answer() const { return proposed_round_.has_value(); }
  void send(const PeerOrder& order) { orders_->post(order); }

  int descriptor() const { return news_->descriptor(); }
  std::vector<policy::Event> receive();

 private:
  using Orders = Mailbox<std::optional<PeerOrder>>;  // Nothing ends the thread.

  std::optional<Path> folder_;
  std::string own_name_;
  std::string group_;
  std::shared_ptr<Orders> orders_ = std::make_shared<Orders>(64);
  std::shared_ptr<Mailbox<PeerNews>> news_ = std::make_shared<Mailbox<PeerNews>>(64);
  std::future<void> thread_;
  std::optional<int> proposed_round_;
  std::optional<policy::Verdict> in_vote_;
};

}  // namespace jobwarden
