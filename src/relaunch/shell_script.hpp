#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

/// Just enough of a shell's grammar to see what a wrapper starts, and with which arguments.
namespace jobwarden {

struct ShellWord {
  enum class Kind : std::uint8_t { literal, expanded, all_arguments };
  Kind kind = Kind::literal;
  std::string text;  ///< Without its quotes.
};

/// One simple command, without its redirections.
struct ShellCommand {
  std::vector<ShellWord> words;
  /// It has "$@", and that stands for the script's own arguments or the last of them.
  bool passes_arguments = false;
  bool overwrites_file = false;  ///< With `>`. That of a whole block is a command with no words.
  bool in_loop = false;
  bool in_function = false;
  bool calls_function = false;
};

/// What it cannot follow, such as `eval` or the inside of `$(...)`, gives no command.
std::vector<ShellCommand> commands_of(std::string_view script);

}  // namespace jobwarden
