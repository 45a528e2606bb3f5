#include "guard/relaunch/wrappers.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <span>

#include "base/core/text.hpp"
#include "node/process/launchers.hpp"

namespace jobwarden {
namespace {

using WordSpan = std::span<const std::string>;

constexpr std::size_t kLongestScript = std::size_t{1} << 18U;
constexpr int kDeepestNesting = 3;
constexpr int kNoFit = -1;

// Their words can be anything, and they start nothing.
constexpr auto kStartNothing = std::to_array<std::string_view>(
    {"echo", "printf", ":", "cd", "export", "test", "[", "[[", "for", "case", "exit", "wait",
     "mkdir", "module", "local", "trap"});

bool same_name(const std::string& one, const std::string& other) {
  // The text of `sh -c` is no path, although it may end like one.
  const bool is_text = one.find(' ') != std::string::npos || other.find(' ') != std::string::npos;
  return one == other || (!is_text && Path(one).filename() == Path(other).filename());
}

bool is_shell_script(const Path& file) {
  const std::string start = read_start_of_file(file, 200);
  const auto first_line = words(std::string_view(start).substr(0, start.find('\n')));
  return start.starts_with("#!") && std::ranges::any_of(first_line, is_shell);
}

/// The process's words as the command that started it had them: the kernel puts a script's
/// interpreter and its option in front, and a shim may change the program's name.
std::vector<WordSpan> spellings_of(const Arguments& process) {
  std::vector<WordSpan> spellings;
  for (std::size_t skipped = 0; skipped < std::min<std::size_t>(process.size(), 3); ++skipped) {
    if (skipped == 2 && !process[1].starts_with('-')) break;
    spellings.push_back(WordSpan(process).subspan(skipped));
  }
  return spellings;
}

/// Where in the command that of the process begins, if the command ends with it.
std::optional<std::size_t> start_within(const Arguments& command, const Arguments& process) {
  for (const WordSpan own : spellings_of(process)) {
    if (own.size() <= command.size() &&
        std::ranges::equal(WordSpan(command).last(own.size()), own, same_name)) {
      return command.size() - own.size();
    }
  }
  return std::nullopt;
}

/// How many of these words the shell's word spells out if it stands for them all, or kNoFit.
int fit_of(const ShellWord& word, const Arguments& arguments, WordSpan words) {
  if (word.kind == ShellWord::Kind::expanded) return 0;
  const WordSpan meant = word.kind == ShellWord::Kind::literal
                             ? WordSpan(&word.text, 1)
                             : WordSpan(arguments).last(std::min(arguments.size(), words.size()));
  return std::ranges::equal(meant, words, same_name) ? static_cast<int>(words.size()) : kNoFit;
}

/// The same for the end of a line, and all of a process's words.
int fit_of(const ShellCommand& line, const Arguments& arguments, WordSpan process) {
  // For each count of the process's first words: the best fit of the line so far to them.
  std::vector<int> fits(process.size() + 1, kNoFit);
  for (const ShellWord& word : line.words) {
    fits[0] = 0;  // Whatever comes before the program has executed it.
    std::vector<int> next(fits.size(), kNoFit);
    for (std::size_t from = 0; from < fits.size(); ++from) {
      for (std::size_t to = from; to < fits.size() && fits[from] != kNoFit; ++to) {
        const int fit = fit_of(word, arguments, process.subspan(from, to - from));
        if (fit != kNoFit) next[to] = std::max(next[to], fits[from] + fit);
      }
    }
    fits = std::move(next);
  }
  return fits.back();
}

int fit_of(const ShellCommand& line, const Arguments& arguments, const Arguments& process) {
  if (line.words.empty()) return kNoFit;
  const std::string& first = line.words.front().text;
  const bool only_assigns = line.words.size() == 1 && first.find('=') != std::string::npos;
  if (only_assigns || std::ranges::count(kStartNothing, first) > 0) return kNoFit;
  int best = kNoFit;
  for (const WordSpan own : spellings_of(process))
    best = std::max(best, fit_of(line, arguments, own));
  return best;
}

Arguments spelled_out(const ShellCommand& line, const Arguments& arguments) {
  Arguments command;
  for (const ShellWord& word : line.words) {
    if (word.kind == ShellWord::Kind::all_arguments) {
      command.insert(command.end(), arguments.begin(), arguments.end());
    } else {
      command.push_back(word.text);
    }
  }
  return command;
}

using Starts = std::optional<std::vector<Start>>;  // Nothing if arguments may get lost.

Starts hands_over(const Arguments& command, const Arguments& process, const Places& places,
                  int depth);

/// Every line that is likeliest to have started the process must pass the arguments on.
Starts script_hands_over(const Wrapper& script, const Arguments& process, const Places& places,
                         int depth) {
  int best = kNoFit;
  Starts found;
  for (std::size_t at = 0; at < script.commands.size(); ++at) {
    const int fit = fit_of(script.commands[at], script.arguments, process);
    if (fit > best || (fit == best && found)) found.emplace().push_back({script, at});
    if (fit >= best && !script.commands[at].passes_arguments) found.reset();
    best = std::max(best, fit);
  }
  // It may have been started by another script, which has since become it.
  for (std::size_t at = 0;
       at < script.commands.size() && !found && best <= 0 && depth < kDeepestNesting; ++at) {
    if (!script.commands[at].passes_arguments) continue;
    found =
        hands_over(spelled_out(script.commands[at], script.arguments), process, places, depth + 1);
    if (found) found->push_back({script, at});
  }
  return found;
}

/// For a command that leads to the process through nothing but `exec` and "$@".
Starts hands_over(const Arguments& command, const Arguments& process, const Places& places,
                  int depth) {
  const auto start = start_within(command, process);
  const auto script = wrapper_in(command, places);
  if (script && (!start || *start > script->position))
    return script_hands_over(*script, process, places, depth);
  return start ? Starts(std::in_place) : std::nullopt;
}

bool has_set_its_title(const Arguments& process) {
  return std::ranges::count(process, "") + 1 == std::ssize(process);
}

WordSpan script_and_arguments(const Arguments& process) {
  if (process.empty()) return {};
  return {std::find_if(process.begin() + 1, process.end(),
                       [](const std::string& word) { return !word.starts_with('-'); }),
          process.end()};
}

bool is_same_program(const Arguments& parent, const Lineage::Process& child) {
  // Python's multiprocessing gives its children the parent's sys.argv.
  const auto is_of_multiprocessing = [](const std::string& word) {
    return word.find("from multiprocessing.") != std::string::npos;
  };
  if (child.forked_without_exec || std::ranges::any_of(child.argv, is_of_multiprocessing))
    return true;
  // Lightning's first rank starts the others with its own script and arguments.
  const auto own = script_and_arguments(parent);
  const auto its = script_and_arguments(child.argv);
  return !own.empty() && own.size() <= its.size() &&
         std::ranges::equal(own, its.first(own.size()), same_name);
}

Starts parent_hands_over(const Lineage::Process& parent, const Lineage::Process& child,
                         const Places& places) {
  if (is_same_program(parent.argv, child)) return Starts(std::in_place);
  const bool launches = is_launcher(parent.executable, parent.argv);
  if (!launches && !is_shell(parent.executable)) return std::nullopt;
  Arguments own = child.argv;
  std::erase_if(own, [](const std::string& word) {
    return word.starts_with("--local_rank=") || word.starts_with("--local-rank=");
  });
  if (auto found = hands_over(parent.argv, own, places, 0)) return found;
  // A launcher may put words of its own before the script.
  const bool ends_alike = launches && !wrapper_in(parent.argv, places) && !own.empty() &&
                          !parent.argv.empty() && same_name(parent.argv.back(), own.back());
  return ends_alike ? Starts(std::in_place) : std::nullopt;
}

std::string name_of(const Arguments& command, const Places& places) {
  const auto script = wrapper_in(command, places);
  return command.empty() ? "a program" : excerpt(command[script ? script->position : 0]);
}

}  // namespace

std::optional<Path> Places::file(const std::string& name) const {
  for (const Path& folder : folders) {
    std::error_code ignored;
    if (std::filesystem::is_regular_file(folder / name, ignored)) return folder / name;
  }
  return std::nullopt;
}

std::optional<Path> Places::program(const std::string& name) const {
  if (name.find('/') != std::string::npos) return file(name);
  for (const auto folder : split(search_path, ':')) {
    auto found = file(Path(folder) / name);
    if (found && ::access(found->c_str(), X_OK) == 0) return found;
  }
  return std::nullopt;
}

std::optional<Wrapper> wrapper_in(const Arguments& command, const Places& places) {
  const auto made = [&](std::size_t position, std::string_view text, std::size_t first_argument) {
    const auto arguments = WordSpan(command).subspan(std::min(first_argument, command.size()));
    return Wrapper{position, commands_of(text), {arguments.begin(), arguments.end()}};
  };
  const auto text_of = [](const std::optional<Path>& file) {
    return file ? read_start_of_file(*file, kLongestScript) : "";
  };
  if (const auto script = find_shell_script(command)) {
    const std::size_t at = script->position;
    return script->inline_text ? made(at, command[at], at + 2)
                               : made(at, text_of(places.file(command[at])), at + 1);
  }
  for (std::size_t at = 0; at < command.size(); ++at) {
    // Later words on the PATH are the likes of `python`, which may be a shim.
    const auto file = at == 0 ? places.program(command[at]) : places.file(command[at]);
    const bool follows_a_shell = at > 0 && is_shell(command[at - 1]);
    if (file && (follows_a_shell || is_shell_script(*file))) return made(at, text_of(file), at + 1);
  }
  return std::nullopt;
}

Result<std::vector<Start>> way_to(const Lineage& trainer, const Arguments& command, Places places) {
  const auto& chain = trainer.processes;
  for (const auto& process : chain) places.folders.emplace_back(process.folder);
  const bool is_the_command =
      chain.size() == 1 && has_set_its_title(chain[0].argv) && !wrapper_in(command, places);
  if (is_the_command) return {};
  Starts all = hands_over(command, chain.front().argv, places, 0);
  if (!all) return because("{}", name_of(command, places));
  for (std::size_t at = 1; at < chain.size(); ++at) {
    const Starts more = parent_hands_over(chain[at - 1], chain[at], places);
    if (!more) return because("{}", name_of(chain[at - 1].argv, places));
    all->insert(all->end(), more->begin(), more->end());
    places.folders.insert(places.folders.begin(), chain[at - 1].folder);
  }
  return *all;
}

bool ignores_arguments(const Arguments& command, const Places& places) {
  const auto script = wrapper_in(command, places);
  const auto uses_one = [](const ShellWord& word) {
    const auto at = word.text.find_first_of("@*123456789", word.text.find('$'));
    return word.kind != ShellWord::Kind::literal &&
           (word.kind == ShellWord::Kind::all_arguments || at != std::string::npos);
  };
  return script && std::ranges::none_of(script->commands, [&](const ShellCommand& line) {
           return std::ranges::any_of(line.words, uses_one);
         });
}

}  // namespace jobwarden
