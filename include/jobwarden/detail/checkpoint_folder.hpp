#pragma once

// Rolling checkpoints, written atomically.

#include <functional>
#include <vector>

#include "durable.hpp"

namespace jobwarden::checkpoint_detail {

/// A complete checkpoint. Of two of the same training, the greater is the newer.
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

inline std::vector<fs::path> entries_in(const fs::path& folder) {
  if (!fs::is_directory(folder)) return {};
  return {fs::directory_iterator(folder), fs::directory_iterator()};
}

/// The oldest first.
inline std::vector<Checkpoint> checkpoints_of(const fs::path& folder, const std::string& run) {
  std::vector<Checkpoint> found;
  for (const fs::path& entry : entries_in(folder)) {
    if (const auto one = as_checkpoint(entry); one && one->run == run) found.push_back(*one);
  }
  std::sort(found.begin(), found.end());
  return found;
}

inline void remove_leftovers(const fs::path& folder, const std::string& run) {
  for (const fs::path& entry : entries_in(folder)) {
    const std::string name = entry.filename().string();
    std::error_code ignored;
    if (name.starts_with(".step-") && name.find(run + ".") != std::string::npos)
      fs::remove_all(entry, ignored);
  }
}

inline void write_atomically(const fs::path& target,
                             const std::function<void(const fs::path&)>& write) {
  const fs::path unfinished = hidden_twin(target);
  fs::create_directories(unfinished);
  try {
    write(unfinished);
    if (fs::is_empty(unfinished)) throw std::invalid_argument("the save function wrote nothing");
    // A stream fails silently, so see whether the disk or the quota had run out.
    write_text(unfinished / ".room", std::string(4096, ' '));
    fs::remove(unfinished / ".room");
    for (const auto& entry : fs::recursive_directory_iterator(unfinished)) {
      if (!entry.is_symlink()) sync(entry.path());
    }
    sync(unfinished);
  } catch (...) {
    std::error_code ignored;
    fs::remove_all(unfinished, ignored);
    throw;
  }
  fs::rename(unfinished, target);
  sync(target.parent_path());
}

inline fs::path save_checkpoint(const fs::path& folder, const std::string& run, std::uint64_t step,
                                const std::function<void(const fs::path&)>& write,
                                std::size_t keep) {
  remove_leftovers(folder, run);
  std::vector<Checkpoint> older = checkpoints_of(folder, run);
  std::erase_if(older, [&](const Checkpoint& other) { return other.step > step; });
  std::string name = std::to_string(step);
  name = "step-" + std::string(8 - std::min<std::size_t>(name.size(), 8), '0') + name + "-" + run;
  // A rename cannot replace a folder, so a step that is saved again gets a new name.
  if (!older.empty() && older.back().step == step) {
    name.append(".").append(std::to_string(older.back().repeat + 1));
  }
  write_atomically(folder / name, write);
  for (std::size_t at = 0; at + keep <= older.size(); ++at) {
    fs::rename(older[at].path, hidden_twin(older[at].path));
  }
  remove_leftovers(folder, run);
  return folder / name;
}

}  // namespace jobwarden::checkpoint_detail
