#pragma once

#include <optional>
#include <string>
#include <vector>

/// Reading and changing the job's command line.
namespace jobwarden {

using Arguments = std::vector<std::string>;

/// The position of a shell's script: its text after -c, or its file.
struct ShellScript {
  std::size_t position = 0;
  bool inline_text = false;
};
std::optional<ShellScript> find_shell_script(const Arguments& command);

/// Each option of `extra` replaces the same option in the command, or else is appended.
Arguments with_arguments(Arguments command, const Arguments& extra);

bool has_checkpoint_placeholder(const Arguments& arguments);

/// Fills in "{checkpoint}". With no checkpoint to name, no argument is left.
Arguments with_checkpoint(Arguments arguments, const std::optional<std::string>& checkpoint);

/// The value that the command gives to the first of these options.
std::optional<std::string> value_of_option(const Arguments& command, const Arguments& names);

Arguments option_names(const Arguments& arguments);

}  // namespace jobwarden
