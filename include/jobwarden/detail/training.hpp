#pragma once

// One training of a run, and the checkpoint that it resumes from.

#include "identity.hpp"
#include "run_records.hpp"

namespace jobwarden::checkpoint_detail {

/// A fold, a trial or a stage. Its id is the same in every launch of a run.
class Training {
 public:
  explicit Training(const fs::path& folder)
      : folder_(fs::weakly_canonical(fs::absolute(folder))), folders_{folder_} {
    // A program may name its folder after the time of its launch.
    std::istringstream earlier(variable("JOBWARDEN_CHILD_FOLDERS"));
    for (std::string line; std::getline(earlier, line);) folders_.insert(line);
    id_ = choose_id();
  }

  bool is_first() const { return identity_.is_first; }

  fs::path save(std::uint64_t step, const std::function<void(const fs::path&)>& write,
                std::size_t keep) const {
    record();
    return save_checkpoint(folder_, id_, step, write, keep);
  }

  std::optional<fs::path> resolve(std::string_view resume) {
    auto chosen = choose(resume);
    const auto known = as_checkpoint(chosen.value_or(""));
    if (chosen && (!known || known->run != id_))
      origin_ = known.value_or(Checkpoint{"", 0, 0, *chosen});
    try {
      record();
    } catch (const std::runtime_error& error) {
      warn(error.what());  // A folder that cannot be written must not stop the training.
    }
    return chosen;
  }

  void note_left() const {
    RunRecord record = read_record(folder_, id_);
    record.left = "yes";
    if (!record.recipe.empty()) write_record(folder_, id_, record);
  }

 private:
  /// The tasks of a sweep can have the same command line, and differ only in their number.
  static std::string slurm_task() {
    return number(variable("SLURM_STEP_NUM_TASKS")).value_or(1) > 1 ? variable("SLURM_PROCID") : "";
  }

  bool is_this(const RunRecord& record) const {
    return record.recipe == identity_.recipe && record.place == identity_.place;
  }

  std::optional<RunRecord> record_of(const std::string& run) const {
    for (const fs::path& folder : folders_) {
      if (RunRecord record = read_record(folder, run); !record.recipe.empty()) return record;
    }
    return std::nullopt;
  }

  std::string choose_id() const {
    std::string later = run_ + digest(identity_.recipe + identity_.place).substr(0, 8);
    if (record_of(later)) return later;
    const auto first = record_of(run_);
    if (first && is_this(*first)) return run_;
    // Its arguments may have the time in them, but a relaunch cannot skip an unfinished one.
    return is_first() && (!first || first->left.empty()) ? run_ : later;
  }

  void record() const {
    const RunRecord before = read_record(folder_, id_);
    write_record(folder_, id_,
                 {variable("SLURM_JOB_ID"), origin_ ? origin_->path.string() : before.resumed_from,
                  origin_ ? origin_->run : before.continues_run, identity_.arguments,
                  identity_.recipe, identity_.place, before.left, slurm_task()});
  }

  std::optional<fs::path> own_newest() const {
    std::set<Checkpoint> own;
    for (const fs::path& folder : folders_) {
      for (const Checkpoint& checkpoint : checkpoints_of(folder, id_)) own.insert(checkpoint);
    }
    return own.empty() ? std::nullopt : std::optional(own.rbegin()->path);
  }

  std::optional<fs::path> choose(std::string_view resume) const {
    if (resume == "auto" || (resume.empty() && (is_relaunch() || began_with_a_resume())))
      return automatic();
    if (resume.empty()) return std::nullopt;
    // The path is where the run began, or else it is that of another of its trainings.
    if (auto own = own_newest(); own && is_relaunch()) return own;
    if (!is_first() && resume == variable("JOBWARDEN_CHILD_CHECKPOINT")) return automatic();
    return fs::canonical(resume);
  }

  std::optional<fs::path> automatic() const {
    if (auto own = own_newest()) return own;
    if (const auto own = record_of(id_); own && fs::exists(own->resumed_from))
      return own->resumed_from;
    if (const fs::path typed = variable("JOBWARDEN_CHILD_ORIGIN"); fs::exists(typed))
      return fs::canonical(typed);
    // A relaunch asks for this run's work, which it can tell only by the control address.
    const bool only_own = is_relaunch() && !variable("JOBWARDEN_CONTROL").empty();
    auto found =
        !only_own || began_with_a_resume() || is_requeued() ? left_by_earlier_run() : std::nullopt;
    if (found) {
      warn("resuming from " + found->string() + ", which an earlier run saved");
    } else if (is_first() || began_with_a_resume()) {
      warn(folder_.string() + " has no checkpoint of this training; starting from zero");
    }
    return found;
  }

  /// Those with the very same arguments if there are any, and else those of another length.
  RunRecords same_training(const RunRecords& earlier, bool unknown_too) const {
    RunRecords alike = earlier;
    std::erase_if(alike, [&](const auto& entry) {
      const RunRecord& record = entry.second;
      const bool is_another_tasks =
          !record.slurm_task.empty() && !slurm_task().empty() && record.slurm_task != slurm_task();
      return is_another_tasks || !(is_this(record) || (unknown_too && record.recipe.empty())) ||
             (is_requeued() && record.slurm_job != variable("SLURM_JOB_ID"));
    });
    RunRecords same = alike;
    std::erase_if(same,
                  [&](const auto& entry) { return entry.second.arguments != identity_.arguments; });
    return same.empty() ? alike : same;
  }

  std::optional<fs::path> left_by_earlier_run() const {
    RunRecords earlier = read_records(folder_);
    earlier.erase(id_);
    const auto siblings =
        std::erase_if(earlier, [&](const auto& entry) { return entry.first.starts_with(run_); });
    // A checkpoint with no record of its training had a folder to itself.
    const bool alone_here = is_first() || (siblings == 0 && !variable("JOBWARDEN_CONTROL").empty());
    const RunRecords same = same_training(earlier, alone_here);
    const auto found = left_by(folder_, same);
    if (found.size() > 1) {
      refuse(folder_.string() +
                 " holds checkpoints of several runs, so 'auto' could mean any of them; "
                 "resume from one by its path:",
             found);
    }
    if (const auto others = left_by(folder_, earlier);
        same.empty() && !others.empty() && is_first() && !is_requeued()) {
      refuse("the checkpoints in " + folder_.string() +
                 " are of runs with other arguments; leave out the "
                 "resume to start from zero, or resume by the path:",
             others);
    }
    return found.empty() ? std::nullopt : std::optional(*found.begin());
  }

  static void refuse(std::string text, const std::set<fs::path>& paths) {
    for (const fs::path& path : paths) text.append(" ").append(path.string());
    throw std::invalid_argument(text);
  }

  fs::path folder_;
  std::set<fs::path> folders_;
  Identity identity_ = identify();
  std::string run_ = run_id();
  std::string id_;
  std::optional<Checkpoint> origin_;
};

}  // namespace jobwarden::checkpoint_detail
