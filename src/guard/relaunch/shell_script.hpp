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
  std::string text;                        ///< Without its quotes.
  std::vector<std::string> substitutions;  ///< The text of each `$(...)` in it.
};

/// One simple command, without its redirections.
struct ShellCommand {
  std::vector<ShellWord> words;
  /// It has "$@", and that stands for the script's own arguments or the last of them.
  bool passes_arguments = false;
  std::string
      overwrites;  ///< The file after `>`. That of a whole block is a command with no words.
  std::string appends_to;
  bool follows_pipe = false;
  bool follows_block = false;  ///< Through a pipe, as in `done | tee log`.
  bool in_loop = false;
  bool in_function = false;
  bool calls_function = false;
};

/// What it cannot follow, such as `eval`, gives no command.
std::vector<ShellCommand> commands_of(std::string_view script);

}  // namespace jobwarden
