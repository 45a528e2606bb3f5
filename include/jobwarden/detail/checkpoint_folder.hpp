#pragma once

// Rolling checkpoints, written atomically.

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <functional>
#include <map>
#include <set>
#include <stdexcept>
#include <vector>

#include "job_environment.hpp"

namespace jobwarden::checkpoint_detail {

inline void sync(const fs::path& path) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const int error = descriptor >= 0 && ::fsync(descriptor) == 0 ? 0 : errno;
  if (descriptor >= 0) ::close(descriptor);
  // Some network and FUSE file systems cannot sync a folder.
  if (error != 0 && error != EINVAL && error != ENOTSUP) {
    throw fs::filesystem_error("cannot sync", path, {error, std::generic_category()});
  }
}

/// A name that neither this header nor the supervisor takes for a checkpoint.
inline fs::path hidden_twin(const fs::path& path) {
  return path.parent_path() / std::string(".").append(path.filename().string()).append(".tmp");
}

/// A complete checkpoint. Of two of the same run, the greater is the newer.
struct Checkpoint {
  std::string run;
  std::uint64_t step = 0;
  std::uint64_t repeat = 0;
  fs::path path;
  auto operator<=>(const Checkpoint&) const = default;
};

/// Reads the name `step-<step>-<run>[.<repeat>]`.
inline std::optional<Checkpoint> as_checkpoint(const fs::path& path) {
  const std::string stem = path.stem().string();
  const auto dash = stem.find('-', 5);
  if (!stem.starts_with("step-") || dash == std::string::npos) return std::nullopt;
  const auto step = number(stem.substr(5, dash - 5));
  const auto repeat = number(path.has_extension() ? path.extension().string().substr(1) : "0");
  if (!step || !repeat || !fs::is_directory(path)) return std::nullopt;
  return Checkpoint{stem.substr(dash + 1), *step, *repeat, path};
}

/// One run's view of a folder of rolling checkpoints, which other runs may share.
class Folder {
 public:
  explicit Folder(const fs::path& path) : path_(fs::weakly_canonical(fs::absolute(path))) {}

  fs::path save(std::uint64_t step, const std::function<void(const fs::path&)>& write,
                std::size_t keep) const {
    record(std::nullopt);
    remove_leftovers();
    // A rename cannot replace a folder, so a step that is saved again gets a new name.
    std::vector<Checkpoint> older = checkpoints_of(run_);
    std::erase_if(older, [&](const Checkpoint& other) { return other.step > step; });
    std::string name = std::to_string(step);
    name =
        "step-" + std::string(8 - std::min<std::size_t>(name.size(), 8), '0') + name + "-" + run_;
    if (!older.empty() && older.back().step == step) {
      name.append(".").append(std::to_string(older.back().repeat + 1));
    }
    write_atomically(path_ / name, write);
    for (std::size_t at = 0; at + keep <= older.size(); ++at) {
      fs::rename(older[at].path, hidden_twin(older[at].path));
    }
    remove_leftovers();
    return path_ / name;
  }

  std::optional<fs::path> resolve(std::string_view resume) const {
    std::optional<fs::path> chosen;
    if (resume == "auto") {
      chosen = automatic();
    } else if (!resume.empty()) {
      chosen = fs::canonical(resume);
    }
    // A relaunch replaces the path by `auto`, perhaps before this run has saved anything.
    record(chosen);
    return chosen;
  }

 private:
  using Record = std::map<std::string, std::string>;

  std::vector<fs::path> entries() const {
    if (!fs::exists(path_)) return {};
    return {fs::directory_iterator(path_), fs::directory_iterator()};
  }

  std::vector<Checkpoint> checkpoints_of(const std::string& run) const {
    std::vector<Checkpoint> found;
    for (const fs::path& entry : entries()) {
      if (const auto one = as_checkpoint(entry); one && one->run == run) found.push_back(*one);
    }
    std::sort(found.begin(), found.end());
    return found;
  }

  void remove_leftovers() const {
    for (const fs::path& entry : entries()) {
      const std::string name = entry.filename().string();
      std::error_code ignored;
      if (name.starts_with(".step-") && name.find(run_ + ".") != std::string::npos) {
        fs::remove_all(entry, ignored);
      }
    }
  }

  void write_atomically(const fs::path& target,
                        const std::function<void(const fs::path&)>& write) const {
    const fs::path unfinished = hidden_twin(target);
    fs::create_directories(unfinished);
    try {
      write(unfinished);
      if (fs::is_empty(unfinished)) throw std::invalid_argument("the save function wrote nothing");
    } catch (...) {
      remove_leftovers();
      throw;
    }
    for (const auto& entry : fs::recursive_directory_iterator(unfinished)) {
      if (!entry.is_symlink()) sync(entry.path());
    }
    sync(unfinished);
    fs::rename(unfinished, target);
    sync(path_);
  }

  Record record_of(const std::string& run) const {
    Record values{{"slurm_job", ""}, {"resumed_from", ""}, {"continues_run", ""}};
    std::ifstream file(path_ / (".run-" + run));
    for (std::string key; std::getline(file, key, '=');) std::getline(file, values[key]);
    return values;
  }

  void record(const std::optional<fs::path>& origin) const {
    const Record before = record_of(run_);
    Record values = before;
    values["slurm_job"] = variable("SLURM_JOB_ID");
    if (const auto known = as_checkpoint(origin.value_or(""));
        origin && (!known || known->run != run_)) {
      values["resumed_from"] = origin->string();
      values["continues_run"] = known ? known->run : "";
    }
    if (values == before) return;
    const fs::path target = path_ / (".run-" + run_);
    fs::create_directories(path_);
    std::ofstream file(hidden_twin(target));
    for (const auto& [key, value] : values) file << key << '=' << value << '\n';
    if (!file.flush()) throw std::runtime_error("cannot write " + target.string());
    sync(hidden_twin(target));
    fs::rename(hidden_twin(target), target);
    sync(path_);
  }

  /// The newest checkpoint of each run that may be meant and that no other has continued.
  std::set<fs::path> left_by_earlier_runs(bool same_slurm_job) const {
    std::set<std::string> runs;
    for (const fs::path& entry : entries()) {
      const std::string name = entry.filename().string();
      if (name.starts_with(".run-")) runs.insert(name.substr(5));
      if (const auto checkpoint = as_checkpoint(entry)) runs.insert(checkpoint->run);
    }
    std::map<std::string, fs::path> newest;
    std::set<fs::path> starting_points;
    std::set<std::string> continued;
    for (const std::string& run : runs) {
      Record values = record_of(run);
      if (same_slurm_job && values["slurm_job"] != variable("SLURM_JOB_ID")) continue;
      if (fs::exists(values["resumed_from"])) starting_points.insert(values["resumed_from"]);
      const auto saved = checkpoints_of(run);
      if (saved.empty()) continue;
      newest[run] = saved.back().path;
      while (!values["continues_run"].empty() && continued.insert(values["continues_run"]).second) {
        values = record_of(values["continues_run"]);
      }
    }
    if (newest.empty() && same_slurm_job) return starting_points;
    std::set<fs::path> found;
    for (const auto& [run, path] : newest) {
      if (!continued.contains(run)) found.insert(path);
    }
    return found;
  }

  std::optional<fs::path> automatic() const {
    if (const auto own = checkpoints_of(run_); !own.empty()) return own.back().path;
    if (fs::path origin = record_of(run_)["resumed_from"]; fs::exists(origin)) return origin;
    // A relaunch asks for this run's work, which it can tell only by the control address.
    const bool only_own = is_relaunch() && !variable("JOBWARDEN_CONTROL").empty() &&
                          variable("JOBWARDEN_CHILD_RESUME") != "1";
    const bool requeued = !variable("SLURM_JOB_ID").empty() &&
                          number(variable("SLURM_RESTART_COUNT")).value_or(0) > 0;
    std::set<fs::path> found;
    if (requeued || !only_own) found = left_by_earlier_runs(requeued);
    if (found.empty()) {
      warn(path_.string() + " has no checkpoint of this run; starting from zero");
      return std::nullopt;
    }
    if (found.size() > 1) {
      std::string text = path_.string() +
                         " holds checkpoints of several runs, so 'auto' could mean any of them; "
                         "resume from one by its path:";
      for (const fs::path& path : found) text.append(" ").append(path.string());
      throw std::invalid_argument(text);
    }
    warn("resuming from " + found.begin()->string() + ", which an earlier run saved");
    return *found.begin();
  }

  fs::path path_;
  std::string run_ = run_id();
};

}  // namespace jobwarden::checkpoint_detail
