#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/os/files.hpp"
#include "guard/relaunch/command_line.hpp"
#include "guard/relaunch/shell_script.hpp"
#include "node/process/lineage.hpp"

/// Whether arguments that are added to a command arrive at its trainer. All this may read files.
namespace jobwarden {

/// Where the names in a command may lead.
struct Places {
  std::vector<Path> folders;  ///< The likeliest first.
  std::string search_path;    ///< As in PATH.

  std::optional<Path> file(const std::string& name) const;
  std::optional<Path> program(const std::string& name) const;
};

/// The shell script that a command runs, also behind a launcher.
struct Wrapper {
  std::size_t position = 0;  ///< Of its file or text in the command.
  std::vector<ShellCommand> commands;
  Arguments arguments;
};
std::optional<Wrapper> wrapper_in(const Arguments& command, const Places& places);

/// The line of a script that leads to the trainer.
struct Start {
  Wrapper script;
  std::size_t line = 0;
};

/// The scripts between a command and its trainer. The error is the program that is not known to
/// pass arguments on.
Result<std::vector<Start>> way_to(const Lineage& trainer, const Arguments& command, Places places);

/// Whether the command is a shell script that never looks at its arguments.
bool ignores_arguments(const Arguments& command, const Places& places);

}  // namespace jobwarden
