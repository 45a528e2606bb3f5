#include "guard/relaunch/own_checkpoints.hpp"

#include <algorithm>

namespace jobwarden {

void OwnCheckpoints::begin(bool continue_newest) {
  std::ignore = make_folder(folder_);
  presence_ = std::make_shared<FolderLock>(folder_);
  presence_->join();
  const auto found = checkpoints_in(folder_);
  not_own_.insert(found.begin(), found.end());
  if (continue_newest && !found.empty()) own_.insert(found.back());
}

void OwnCheckpoints::note_answer(std::optional<Time> at) {
  if (!request_ || std::exchange(request_->answered, true)) return;
  request_->answered_at = at;
}

void OwnCheckpoints::note_written(std::vector<FolderEntry> entries) {
  if (request_) request_->written = std::move(entries);
}

bool OwnCheckpoints::is_shared() const {
  return (presence_ && presence_->had_company()) ||
         (request_ && request_->had_turn && FolderLock::last_stamp(folder_) != request_->asked);
}

std::vector<FolderEntry> OwnCheckpoints::written_on_request() const {
  if (!request_) return {};
  const Request& request = *request_;
  auto written = checkpoints_in(folder_);
  std::erase_if(written, [&](const FolderEntry& entry) {
    return entry.written < request.asked || not_own_.contains(entry);
  });
  const auto is_later = [&](const FolderEntry& entry) {
    return request.answered_at && entry.written > request.answered_at;
  };
  // What was begun after the answer may have been cut short, or be the next job's.
  if (is_shared() || !std::ranges::all_of(written, is_later)) std::erase_if(written, is_later);
  return written;
}

bool OwnCheckpoints::is_clear(const std::vector<FolderEntry>& written) const {
  // Another job may have saved unasked at the same time.
  return written.size() == 1 || (!written.empty() && !is_shared());
}

bool OwnCheckpoints::changed_after_answer() const {
  if (!request_ || !request_->answered_at) return false;
  const auto present = checkpoints_in(folder_);
  return !present.empty() && present.back().written > request_->answered_at;
}

bool OwnCheckpoints::are_overwritten() const {
  if (!request_ || !request_->written || request_->written->empty()) return false;
  const auto present = checkpoints_in(folder_);
  return std::ranges::all_of(*request_->written, [&](const FolderEntry& saved) {
    const auto now = std::ranges::find(present, saved.path, &FolderEntry::path);
    return now != present.end() && now->written > saved.written;
  });
}

std::optional<Path> OwnCheckpoints::settle() {
  const auto present = checkpoints_in(folder_);
  const auto is_present = [&](const FolderEntry& entry) {
    return std::ranges::binary_search(present, entry);
  };
  std::vector<FolderEntry> saved;
  if (request_ && request_->answered) {
    saved = request_->written.value_or(written_on_request());
    if (!is_clear(saved)) saved.clear();
    std::erase_if(saved, std::not_fn(is_present));
  }
  // Alone in the folder, what the job has saved unasked counts too.
  const bool takes_unasked = saved.empty() && !is_shared();
  for (const FolderEntry& entry : present) {
    const bool may_be_cut = request_ && !request_->answered && entry.written >= request_->asked &&
                            !is_evidently_whole(entry.path);
    if (takes_unasked && !may_be_cut && !not_own_.contains(entry)) saved.push_back(entry);
  }
  own_.insert(saved.begin(), saved.end());
  std::erase_if(own_, std::not_fn(is_present));
  not_own_ = {present.begin(), present.end()};
  if (own_.empty()) return std::nullopt;
  return own_.rbegin()->path;
}

}  // namespace jobwarden
