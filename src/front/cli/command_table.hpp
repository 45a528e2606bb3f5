#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "front/cli/commands.hpp"
#include "front/cli/options.hpp"

/// With the table of options, this gives the parser, --help, the man page and the completions.
namespace jobwarden {

inline constexpr const char* kSummary =
    "Guards a job against GPU heat, and accounts for what it used.";

struct Command {
  const char* name;
  int (*function)(const Settings&, const Operands&);
  const char* operand;  // Null for none.
  int most_operands;    // -1 for any number.
  const char* operand_help;
  const char* description;
  const char* example;
  int least_operands = 1;  // If it takes any.
};

/// The first word of commands that have two.
struct CommandGroup {
  const char* name;
  const char* description;
};

std::span<const Command> all_commands();

/// Null for a command of one word.
const CommandGroup* group_of(const Command& command);

bool takes(const Command& command, const Option& option);
std::vector<Option> options_of(const Command& command);

}  // namespace jobwarden
