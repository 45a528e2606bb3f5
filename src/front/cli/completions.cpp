#include "front/cli/completions.hpp"

#include <map>

#include "base/core/text.hpp"
#include "front/cli/command_table.hpp"

namespace jobwarden {
namespace {

constexpr std::string_view kBashScript =
#include "front/cli/completions/jobwarden.bash.inc"
    ;
constexpr std::string_view kZshScript =
#include "front/cli/completions/jobwarden.zsh.inc"
    ;
constexpr std::string_view kFishScript =
#include "front/cli/completions/jobwarden.fish.inc"
    ;

/// A word that may follow a command, or the program's name.
struct Completion {
  std::string word;
  std::string_view value;  ///< What an option takes.
  std::string_view help;
};

/// By the command so far. The word "-" stands for its operands.
std::map<std::string, std::vector<Completion>> completions_by_command() {
  std::map<std::string, std::vector<Completion>> table;
  table[""] = {{"--version", "", "Print the version"},
               {"--generate", "WHAT", "Print completions or the man page"}};
  for (const Command& command : all_commands()) {
    const CommandGroup* group = group_of(command);
    if (group != nullptr && !table.contains(group->name))
      table[""].push_back({group->name, "", group->description});
    table[group != nullptr ? group->name : ""].push_back(
        {std::string(words(command.name).back()), "", command.description});
    auto& own = table[command.name];
    if (command.operand != nullptr) own.push_back({"-", command.operand, command.operand_help});
    for (const Option& option : options_of(command))
      own.push_back({fmt::format("--{}", option.name), option.value, option.help});
  }
  for (auto& [command, own] : table) own.push_back({"--help", "", "Print the help"});
  return table;
}

/// Puts the table into a script: lines of "command|word|value|help", as one quoted word.
std::string with_table(std::string_view script) {
  constexpr std::string_view kPlace = "'@table@'";
  std::string lines;
  for (const auto& [command, own] : completions_by_command()) {
    for (const auto& [word, value, help] : own)
      lines += fmt::format("\n{}|{}|{}|{}", command, word, value, help);
  }
  return std::string(script).replace(script.find(kPlace), kPlace.size(), quoted_for_shell(lines));
}

}  // namespace

std::string bash_completions() { return with_table(kBashScript); }
std::string zsh_completions() { return with_table(kZshScript); }
std::string fish_completions() { return with_table(kFishScript); }

}  // namespace jobwarden
