#include "guard/checkpoint_folder.hpp"

#include <algorithm>
#include <array>

#include "core/text.hpp"

namespace jobwarden {
namespace {

namespace fs = std::filesystem;

constexpr auto kUnfinished =
    std::to_array<std::string_view>({".tmp", ".temp", ".part", ".partial", ".incomplete", ".lock"});
constexpr auto kSomethingElse = std::to_array<std::string_view>(
    {".log", ".txt", ".md", ".csv", ".yaml", ".yml", ".out", ".err", ".png"});
constexpr auto kCheckpointWords =
    std::to_array<std::string_view>({"checkpoint", "ckpt", "step", "epoch", "iter", "last"});

bool holds(const Path& folder, const char* file) {
  std::error_code error;
  return !fs::is_empty(folder / file, error) && !error;
}

/// Transformers writes its state last, so a folder with its weights alone is half written.
bool is_finished_by_transformers(const Path& folder) {
  const std::string state = read_file(folder / "trainer_state.json").value_or("");
  return !state.empty() && std::ranges::count(state, '{') == std::ranges::count(state, '}');
}

bool looks_complete(const Path& path) {
  const std::string name = path.filename();
  const auto ends_with = [&](std::string_view ending) { return name.ends_with(ending); };
  if (name.starts_with('.') || name.starts_with("tmp") || name.starts_with("events.out.") ||
      std::ranges::any_of(kUnfinished, ends_with) ||
      std::ranges::any_of(kSomethingElse, ends_with)) {
    return false;
  }
  std::error_code error;
  if (fs::is_empty(path, error) || error) return false;
  if (!fs::is_directory(path, error)) return true;
  const bool of_transformers = name.starts_with("checkpoint-") &&
                               (holds(path, "config.json") || holds(path, "training_args.bin") ||
                                holds(path, "model.safetensors"));
  return !fs::exists(path / "checkpoint-is-incomplete.txt", error) &&
         (!of_transformers || is_finished_by_transformers(path));
}

bool is_named_like_a_checkpoint(const Path& path) {
  const std::string name = lower_case(path.filename().native());
  return name.ends_with(".pt") || name.ends_with(".pth") ||
         std::ranges::any_of(kCheckpointWords,
                             [&](auto word) { return name.find(word) != std::string::npos; });
}

fs::file_time_type last_change(const Path& path) {
  std::error_code ignored;
  auto latest = fs::last_write_time(path, ignored);
  for (const Path& inner : entries_of(path))
    latest = std::max(latest, fs::last_write_time(inner, ignored));
  return latest;
}

}  // namespace

std::vector<CheckpointFolder::Version> CheckpointFolder::candidates() const {
  std::vector<Path> paths = entries_of(folder_);
  // Logs and results share the folder. They are told apart by name, where names say anything.
  if (std::ranges::any_of(paths, [](const Path& path) {
        return !path.filename().native().starts_with('.') && is_named_like_a_checkpoint(path);
      })) {
    std::erase_if(paths, std::not_fn(is_named_like_a_checkpoint));
  }
  std::vector<Version> found;
  for (const Path& path : paths) {
    if (looks_complete(path)) found.emplace_back(last_change(path), path);
  }
  return found;
}

void CheckpointFolder::distrust_writes_since(fs::file_time_type asked) {
  for (const Version& version : candidates()) {
    if (version.first >= asked && !is_finished_by_transformers(version.second))
      distrusted_.insert(version);
  }
}

bool CheckpointFolder::written_since(fs::file_time_type time) const {
  return std::ranges::any_of(candidates(),
                             [&](const Version& version) { return version.first >= time; });
}

std::optional<Path> CheckpointFolder::newest_complete() const {
  auto versions = candidates();
  std::erase_if(versions, [&](const Version& version) { return distrusted_.contains(version); });
  if (versions.empty()) return std::nullopt;
  // File times can be coarse; of two with the same, step-10 is later than step-9.
  return std::ranges::max(versions, {},
                          [](const Version& version) {
                            return std::tuple(version.first, version.second.native().size(),
                                              version.second);
                          })
      .second;
}

}  // namespace jobwarden
