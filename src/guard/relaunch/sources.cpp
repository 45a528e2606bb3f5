#include "guard/relaunch/sources.hpp"

#include <algorithm>
#include <array>

#include "base/core/text.hpp"
#include "node/process/launchers.hpp"

namespace jobwarden {
namespace {

constexpr std::size_t kMostSources = 500;
constexpr std::size_t kLongestSource = std::size_t{1} << 18U;

bool is_configuration(const Path& name) {
  constexpr auto kEndings =
      std::to_array<std::string_view>({".yaml", ".yml", ".toml", ".gin", ".ini", ".cfg"});
  // Other JSON files are mostly results.
  return std::ranges::count(kEndings, name.extension().native()) > 0 ||
         (name.extension() == ".json" && name.native().find("conf") != std::string::npos);
}

std::string comparable(std::string_view text) {
  std::string plain = lower_case(text);
  std::ranges::replace(plain, '-', '_');
  return plain;
}

std::optional<Path> file_of_module(std::string_view module, const Places& places) {
  std::string path(module.substr(std::min(module.find_first_not_of('.'), module.size())));
  std::ranges::replace(path, '.', '/');
  for (const char* ending : {".py", "/__main__.py", "/__init__.py"}) {
    if (auto file = path.empty() ? std::nullopt : places.file(path + ending)) return file;
  }
  return std::nullopt;
}

/// The text between the quotes that follow `start`.
std::string_view quoted_after(std::string_view text, std::string_view start) {
  const auto at = text.find(start);
  if (at == std::string_view::npos) return {};
  text.remove_prefix(std::min(at + start.size() + 1, text.size()));
  return text.substr(0, text.find_first_of("\"'\n"));
}

}  // namespace

void Sources::add(const Arguments& command, const Places& places) {
  bool has_script = false;
  for (std::size_t at = 0; at < command.size(); ++at) {
    const std::string& word = command[at];
    const std::string before = at > 0 ? command[at - 1] : "";
    add_configuration(std::string_view(word).substr(word.find('=') + 1), places);
    if (before == "-c") text_ += comparable(word);
    const bool may_be_script = !has_script && at <= 2 && !word.starts_with('-');
    const auto file = before == "-m"                           ? file_of_module(word, places)
                      : may_be_script || word.ends_with(".py") ? places.file(word)
                                                               : std::nullopt;
    if (file &&
        (file->extension() == ".py" || is_shell(before) || read_start_of_file(*file, 2) == "#!")) {
      has_script = true;
      add_script(*file, places);
    }
  }
}

bool Sources::mention(std::string_view words) const {
  return text_.find(comparable(words)) != std::string::npos;
}

void Sources::add_script(const Path& script, const Places& places) {
  if (files_.size() >= kMostSources || !files_.insert(script).second) return;
  const std::string text = read_start_of_file(script, kLongestSource);
  text_ += comparable(text);
  if (script.extension() != ".py") return;
  Places beside = places;
  if (std::ranges::count(beside.folders, script.parent_path()) == 0)
    beside.folders.insert(beside.folders.begin(), script.parent_path());
  for (const char quote : {'"', '\''}) {
    const auto parts = split(text, quote);
    for (std::size_t at = 0; at < parts.size(); ++at) {
      const bool is_written =
          at + 2 < parts.size() && trim(parts[at + 1]) == "," && parts[at + 2] == "w";
      if (parts[at].size() < 200 && !is_written) add_configuration(parts[at], beside);
    }
  }
  // Hydra's, which it puts together from a folder.
  if (const auto name = quoted_after(text, "config_name="); !name.empty())
    add_configuration(fmt::format("{}.yaml", name), beside);
  if (const auto folder = quoted_after(text, "config_path="); folder.size() > 1) {
    std::error_code error;
    std::filesystem::recursive_directory_iterator entry(script.parent_path() / folder, error);
    for (std::size_t seen = 0; entry != end(entry) && seen < kMostSources;
         entry.increment(error), ++seen)
      add_configuration(entry->path().native(), beside);
  }
  add_imports(text, beside);
}

void Sources::add_imports(std::string_view text, const Places& places) {
  for (const auto line : split(text, '\n')) {
    const auto statement = trim(line);
    const bool has_package = statement.starts_with("from ");
    if (!has_package && !statement.starts_with("import ")) continue;
    const auto parts = words(statement);
    for (std::size_t at = 1; at < parts.size(); ++at) {
      if (parts[at] == "import" || parts[at] == "as" || parts[at - 1] == "as") continue;
      std::string module(parts[at].substr(0, parts[at].find(',')));
      if (has_package && at > 1) module = fmt::format("{}.{}", parts[1], module);
      if (const auto file = file_of_module(module, places)) add_script(*file, places);
    }
  }
}

void Sources::add_configuration(std::string_view name, const Places& places) {
  if (name.find('.') == std::string_view::npos || !is_configuration(name)) return;
  const auto file = places.file(std::string(name));
  file ? files_.insert(*file) : absent_.insert(Path(name).filename());
}

}  // namespace jobwarden
