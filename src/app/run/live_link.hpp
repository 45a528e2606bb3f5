#pragma once

#include <future>
#include <memory>

#include "base/os/mailbox.hpp"
#include "model/spool/live_folder.hpp"

namespace jobwarden {

/// A run's end of its LiveFolder. No call waits for the file system.
class LiveLink {
 public:
  LiveLink() = default;
  LiveLink(const LiveLink&) = delete;
  LiveLink& operator=(const LiveLink&) = delete;
  /// Gives those who have asked for something a moment to read the answer, and removes the folder.
  ~LiveLink();

  /// `tasks` is the number of runs that share the file server for this job.
  void open(const Path& spool, int tasks);
  void show(RunStatus status) { statuses_->post(std::move(status)); }
  std::shared_ptr<Mailbox<Errand>> errands() const { return errands_; }

 private:
  std::shared_ptr<Mailbox<RunStatus>> statuses_ = std::make_shared<Mailbox<RunStatus>>(1);
  std::shared_ptr<Mailbox<Errand>> errands_ = std::make_shared<Mailbox<Errand>>(64);
  std::shared_ptr<Mailbox<bool>> end_ = std::make_shared<Mailbox<bool>>(1);
  std::future<void> thread_;
};

}  // namespace jobwarden
