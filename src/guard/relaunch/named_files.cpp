#include "guard/relaunch/named_files.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>

#include "base/core/text.hpp"
#include "base/os/clock.hpp"
#include "guard/relaunch/rerun.hpp"

namespace jobwarden {
namespace {

bool lies_in(const Path& file, const Path& folder) {
  const Path relative = file.lexically_normal().lexically_relative(folder.lexically_normal());
  return !relative.empty() && *relative.begin() != "..";
}

bool is_log(const Path& file) {
  return file.extension() == ".log" || file.extension() == ".out" || file.extension() == ".err";
}

}  // namespace

std::optional<NamedFiles::Version> NamedFiles::version_of(const Path& file) {
  struct stat status{};
  if (::stat(file.c_str(), &status) != 0) return std::nullopt;
  // The time of the change, which unlike that of writing cannot be set back.
  const Duration changed =
      std::chrono::seconds(status.st_ctim.tv_sec) + Duration(status.st_ctim.tv_nsec);
  return Version{changed.count(), status.st_size, static_cast<std::int64_t>(status.st_ino)};
}

Sources NamedFiles::collect(const Arguments& command, const Places& places,
                            const Path& checkpoints) {
  std::vector<Arguments> commands{command};
  Places all = places;
  const auto script = wrapper_in(command, places);
  for (const ShellCommand& line : script ? script->commands : std::vector<ShellCommand>()) {
    if (program_of(line) == "tee") continue;
    Arguments& literals = commands.emplace_back();
    for (const ShellWord& word : line.words) {
      if (word.kind == ShellWord::Kind::literal) literals.push_back(word.text);
    }
    if (literals.size() == 2 && literals[0] == "cd")
      all.folders.push_back(all.folders[0] / literals[1]);
  }
  Sources sources;
  for (const Arguments& one : commands) {
    for (const std::string& word : one) consider(word, all, checkpoints);
    sources.add(one, all);
  }
  if (const auto program = places.program(command.front())) add(*program);
  if (const auto input = places.file("/dev/stdin")) add(*input);
  for (const Path& file : sources.files()) consider(file, all, checkpoints);
  absent_at_first_ = sources.absent();
  for (const auto& [file, version] : versions_) absent_at_first_.erase(file.filename());
  return sources;
}

void NamedFiles::consider(const std::string& word, const Places& places, const Path& checkpoints) {
  for (const std::string& name : {word, word.substr(word.find('=') + 1)}) {
    const auto file = places.file(name);
    // The job's own descriptors may lead to its output, and the kernel's files are never the same.
    const bool is_special =
        name.starts_with("/dev/") || name.starts_with("/proc/") || name.starts_with("/sys/");
    // With the working folder for checkpoints, the script is among them.
    const bool is_checkpoint = file && lies_in(*file, checkpoints) &&
                               !lies_in(places.folders[0], checkpoints) &&
                               file->extension() != ".py";
    if (file && !is_checkpoint && !is_log(*file) && (!is_special || name.starts_with("/dev/shm/")))
      add(*file);
    std::error_code ignored;
    if (!is_special && std::filesystem::is_fifo(places.folders[0] / name, ignored)) pipe_ = name;
  }
}

void NamedFiles::take_as_unchanged() {
  launched_at_ = wall_now();
  for (auto& [file, version] : versions_) version = version_of(file);
  std::erase_if(versions_, [](const auto& entry) { return !entry.second; });
}

bool NamedFiles::is_output(const Path& file) const {
  return absent_at_first_.contains(file.filename()) ||
         std::ranges::any_of(outputs_, [&](const Path& output) {
           std::error_code ignored;
           return std::filesystem::equivalent(file, output, ignored);
         });
}

std::vector<std::string> NamedFiles::changed() const {
  std::vector<std::string> names;
  for (const auto& [file, known] : versions_) {
    const auto now = version_of(file);
    // A module from a zip file has a path that leads through that file.
    const bool is_changed = known ? now != known
                            : now ? Time(Duration(now->front())) > launched_at_
                                  : errno == ENOENT;
    if (!is_changed || is_output(file)) continue;
    const std::string name = printable(file.filename().native());
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
  return names;
}

}  // namespace jobwarden
