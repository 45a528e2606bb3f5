#include "relaunch/rerun.hpp"

#include <algorithm>
#include <array>

#include "core/text.hpp"

namespace jobwarden {
namespace {

constexpr auto kRunTheRest =
    std::to_array<std::string_view>({"exec", "env", "nice", "nohup", "setsid", "time", "command"});

// They set up the shell or print something, so running them twice changes nothing.
constexpr std::string_view kHarmless =
    " ! . : [ [[ alias break case cat cd conda continue date declare echo elif else esac eval exit "
    "export false fi for free hostname if local ls lscpu mamba micromamba mkdir ml module nproc "
    "nvidia-smi popd printenv printf pushd pwd readonly return set shift shopt sleep source spack "
    "test then touch trap true type ulimit umask uname unset until wait which while whoami } ";

bool has_word(const ShellCommand& line, std::string_view text) {
  return std::ranges::count(line.words, text, &ShellWord::text) > 0;
}

bool is_harmless(const ShellCommand& line) {
  const std::string program = program_of(line);
  return program.empty() || line.calls_function ||
         kHarmless.find(" " + program + " ") != std::string_view::npos;
}

bool differs_each_time(const ShellCommand& line) {
  constexpr auto kSources = std::to_array<std::string_view>(
      {"$(date", "`date", "mktemp", "uuidgen", "RANDOM", "$$", "EPOCHSECONDS"});
  const std::string program = program_of(line);
  return program != "echo" && program != "printf" &&
         std::ranges::any_of(line.words, [&](const ShellWord& word) {
           return word.kind == ShellWord::Kind::expanded &&
                  word.text.find("PORT=") == std::string::npos &&
                  std::ranges::any_of(kSources, [&](auto source) {
                    return word.text.find(source) != std::string::npos;
                  });
         });
}

/// Whether the line starts the trainer's log anew.
bool empties_log(const ShellCommand& line, bool is_trainer) {
  const std::string program = program_of(line);
  if (program == "tee")
    return !has_word(line, "-a") && !has_word(line, "--append") && line.words.size() > 1;
  return line.overwrites_file && (is_trainer || program.empty() || line.calls_function);
}

}  // namespace

std::string program_of(const ShellCommand& line) {
  for (const ShellWord& word : line.words) {
    const bool assigns = word.text.find('=') < word.text.find_first_of("/$");
    if (!assigns && !word.text.starts_with('-') && std::ranges::count(kRunTheRest, word.text) == 0)
      return Path(word.text).filename();
  }
  return "";
}

int takers_of_arguments(const Wrapper& script) {
  return static_cast<int>(std::ranges::count_if(script.commands, [](const ShellCommand& line) {
    return line.passes_arguments && !is_harmless(line);
  }));
}

std::string harm_of_running_again(const Start& start, TrainerAbilities trainer) {
  const auto& lines = start.script.commands;
  const ShellCommand& own = lines[start.line];
  if (own.in_loop && !trainer.tells_trainings_apart)
    return "the later rounds of the script's loop would be told to resume too";
  if (takers_of_arguments(start.script) > 1 && !trainer.needs_no_arguments)
    return "the script would give the resume arguments to its other programs too";
  for (std::size_t at = 0; at < lines.size(); ++at) {
    const bool is_own = at == start.line;
    if (empties_log(lines[at], is_own))
      return "a relaunch would overwrite the job's log, which >> or tee -a would not";
    if (at > start.line && !own.in_function) continue;
    if (!is_own && !is_harmless(lines[at]) && program_of(lines[at]) != "tee")
      return fmt::format("a relaunch would run {} again", excerpt(program_of(lines[at])));
    if (!trainer.tells_trainings_apart && differs_each_time(lines[at]))
      return "the script makes up a new name at each launch";
  }
  return "";
}

}  // namespace jobwarden
