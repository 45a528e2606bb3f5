#include "guard/relaunch/checkpoint_folder.hpp"

#include <algorithm>
#include <array>

#include "base/core/text.hpp"
#include "node/process/folder_lock.hpp"

namespace jobwarden {
namespace {

namespace fs = std::filesystem;

constexpr auto kUnfinished =
    std::to_array<std::string_view>({".tmp", ".temp", ".part", ".partial", ".incomplete", ".lock"});
constexpr auto kSomethingElse = std::to_array<std::string_view>(
    {".log", ".txt", ".md", ".csv", ".yaml", ".yml", ".out", ".err", ".png", ".py", ".sh"});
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

std::string tag_in(const Path& folder) {
  return std::string(trim(read_start_of_file(folder / "latest", 256)));
}

/// DeepSpeed keeps the name of its newest checkpoint in a file beside it.
bool names_another(const Path& path) {
  std::error_code ignored;
  const std::string tag = path.filename() == "latest" ? tag_in(path.parent_path()) : "";
  return !tag.empty() && fs::is_directory(path.parent_path() / tag, ignored);
}

bool looks_complete(const Path& path) {
  const std::string name = path.filename();
  const auto ends_with = [&](std::string_view ending) { return name.ends_with(ending); };
  if (name.starts_with('.') || name.starts_with("tmp") || name.starts_with("events.out.") ||
      names_another(path) || std::ranges::any_of(kUnfinished, ends_with) ||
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

Time last_change(const Path& path) {
  Time latest = time_of_writing(path).value_or(Time());
  for (const Path& inner : entries_of(path))
    latest = std::max(latest, time_of_writing(inner).value_or(Time()));
  return latest;
}

}  // namespace

std::strong_ordering FolderEntry::operator<=>(const FolderEntry& other) const {
  return std::tuple(written, path.native().size(), path) <=>
         std::tuple(other.written, other.path.native().size(), other.path);
}

std::vector<FolderEntry> checkpoints_in(const Path& folder) {
  std::vector<Path> paths = entries_of(folder);
  // Logs and results share the folder. They are told apart by name, where names say anything.
  if (std::ranges::any_of(paths, [](const Path& path) {
        return !path.filename().native().starts_with('.') && is_named_like_a_checkpoint(path);
      })) {
    std::erase_if(paths, std::not_fn(is_named_like_a_checkpoint));
  }
  std::vector<FolderEntry> found;
  for (const Path& path : paths) {
    if (looks_complete(path)) found.push_back({last_change(path), path});
  }
  std::ranges::sort(found);
  return found;
}

bool is_evidently_whole(const Path& checkpoint) { return is_finished_by_transformers(checkpoint); }

Path path_to_load(const Path& checkpoint) {
  const Path folder = checkpoint.parent_path();
  return tag_in(folder) == checkpoint.filename() ? folder : checkpoint;
}

}  // namespace jobwarden
