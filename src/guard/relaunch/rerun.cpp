#include "guard/relaunch/rerun.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "base/core/text.hpp"

namespace jobwarden {
namespace {

constexpr auto kRunTheRest =
    std::to_array<std::string_view>({"exec", "env", "nice", "nohup", "setsid", "time", "command"});

// They set up the shell, look at something or print it, so running them twice changes nothing.
constexpr std::string_view kHarmless =
    " ! . : [ alias awk basename bc break case cat cd conda continue cut date declare dirname echo "
    "elif else esac eval exit export expr false fi for free getconf grep head hostname id if local "
    "ls lscpu mamba micromamba mkdir ml module nproc nvidia-smi popd printenv printf pushd pwd "
    "readlink readonly realpath return scontrol seq set shift shopt shuf sleep sort source spack "
    "tail tee test then touch tr trap true type ulimit umask uname unset until wait wc which while "
    "whoami } ";

bool has_word(const ShellCommand& line, std::string_view text) {
  return std::ranges::count(line.words, text, &ShellWord::text) > 0;
}

bool is_harmless(const ShellCommand& line) {
  const std::string program = program_of(line);
  const bool only_asks =
      has_word(line, "--version") || (has_word(line, "command") && has_word(line, "-v"));
  return program.empty() || line.calls_function || only_asks ||
         kHarmless.find(" " + program + " ") != std::string_view::npos;
}

bool picks_a_port(const ShellWord& word) { return word.text.find("PORT=") != std::string::npos; }

/// The first program of the line's substitutions that might change something.
std::string doubtful_program_within(const ShellCommand& line) {
  for (const ShellWord& word : line.words) {
    for (const std::string& text :
         picks_a_port(word) ? std::vector<std::string>() : word.substitutions) {
      const auto inner = commands_of(text);
      const auto doubtful = std::ranges::find_if_not(inner, is_harmless);
      if (doubtful != inner.end()) return program_of(*doubtful);
    }
  }
  return "";
}

/// Follows what comes from the clock or by chance through the script's variables.
class MadeUpNames {
 public:
  /// Whether the line hands such a thing to a program or to the environment.
  bool escape_through(const ShellCommand& line) {
    const std::string program = program_of(line);
    for (const ShellWord& word : line.words) {
      if (!is_made_up(word) || program == "echo" || program == "printf") continue;
      if (!program.empty()) return true;
      const std::string variable = word.text.substr(0, word.text.find('='));
      signs_.insert(signs_.end(), {"$" + variable, "${" + variable});
      variables_.push_back(variable);
    }
    return program == "export" &&
           std::ranges::any_of(variables_, [&](const auto& name) { return has_word(line, name); });
  }

 private:
  bool is_made_up(const ShellWord& word) const {
    return word.kind == ShellWord::Kind::expanded && !picks_a_port(word) &&
           std::ranges::any_of(
               signs_, [&](const auto& sign) { return word.text.find(sign) != std::string::npos; });
  }

  std::vector<std::string> signs_{"$(date", "`date", "$(shuf", "RANDOM", "$$", "EPOCHSECONDS"};
  std::vector<std::string> variables_;
};

/// The lines up to the end of the trainer's pipeline; all of them if it is in a function.
std::span<const ShellCommand> lines_that_have_run(const Start& start) {
  const auto& lines = start.script.commands;
  std::size_t end = lines[start.line].in_function ? lines.size() : start.line + 1;
  while (end < lines.size() && lines[end].follows_pipe) ++end;
  return std::span(lines).first(end);
}

bool empties_a_log(const Start& start) {
  const auto& lines = start.script.commands;
  const auto have_run = lines_that_have_run(start);
  const auto is_logged_to = [&](const std::string& file) {
    return std::ranges::any_of(have_run, [&](const ShellCommand& line) {
      return line.appends_to == file || has_word(line, file);
    });
  };
  for (std::size_t at = 0; at < lines.size(); ++at) {
    const ShellCommand& line = lines[at];
    const bool takes_output = at >= start.line && at < have_run.size();
    // One with no program is that of `exec`, or of a block that may be around the trainer.
    const bool is_of_block = program_of(line).empty() || line.calls_function;
    if (!line.overwrites.empty() &&
        (takes_output || is_of_block || (at < start.line && is_logged_to(line.overwrites))))
      return true;
    if (program_of(line) == "tee" && (at < have_run.size() || line.follows_block) &&
        line.words.size() > 1 && !has_word(line, "-a") && !has_word(line, "--append"))
      return true;
  }
  return false;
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
  if (empties_a_log(start))
    return "a relaunch would empty the job's log, as > and tee without -a do";
  MadeUpNames made_up;
  for (const ShellCommand& line : lines_that_have_run(start)) {
    const bool only_reads_output = line.follows_pipe && &line > &own;
    const bool is_doubtful = &line != &own && !only_reads_output && !is_harmless(line);
    const std::string program = is_doubtful ? program_of(line) : doubtful_program_within(line);
    if (!program.empty()) return fmt::format("a relaunch would run {} again", excerpt(program));
    if (made_up.escape_through(line) && !trainer.tells_trainings_apart)
      return "the script makes up a new name at each launch";
  }
  return "";
}

}  // namespace jobwarden
