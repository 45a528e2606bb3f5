#pragma once

#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "guard/relaunch/checkpoint_folder.hpp"
#include "node/process/folder_lock.hpp"

namespace jobwarden {

/// Tells this run's checkpoints from the rest of a folder that other jobs may share. All but the
/// notes read the folder.
class OwnCheckpoints {
 public:
  explicit OwnCheckpoints(Path folder) : folder_(std::move(folder)) {}

  const Path& folder() const { return folder_; }

  /// Before the first launch of a run that is going to name its checkpoints.
  void begin(bool continue_newest);

  void note_request(Time at) { request_ = {.asked = at}; }
  void note_turn(Time at) { request_ = {.asked = at, .had_turn = true}; }
  /// The job acknowledged, or exited in good order: nothing that it wrote was cut short.
  void note_answer(std::optional<Time> at);
  /// What written_on_request() gave while the folder was still this job's.
  void note_written(std::vector<FolderEntry> entries);

  std::vector<FolderEntry> written_on_request() const;
  /// Whether the newest of those is known to be this job's.
  bool is_clear(const std::vector<FolderEntry>& written) const;

  bool changed_after_answer() const;

  /// Whether another job has since written over all that this one saved.
  bool are_overwritten() const;

  /// Between two launches: settles what the last one has saved, and gives the newest of the run.
  std::optional<Path> settle();
  /// The newest that the last settle() found.
  std::optional<FolderEntry> newest() const {
    return own_.empty() ? std::nullopt : std::optional(*own_.rbegin());
  }
  void forget_request() { request_.reset(); }

 private:
  struct Request {
    Time asked;
    bool had_turn = false;
    bool answered = false;
    std::optional<Time> answered_at;
    std::optional<std::vector<FolderEntry>> written;
  };

  bool is_shared() const;

  Path folder_;
  std::shared_ptr<FolderLock> presence_;
  std::optional<Request> request_;
  std::set<FolderEntry> own_;
  std::set<FolderEntry> not_own_;  // Or not to be trusted.
};

}  // namespace jobwarden
