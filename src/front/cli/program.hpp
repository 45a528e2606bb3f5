#pragma once

#include <string>
#include <vector>

namespace jobwarden {

/// Parses the arguments after the program's name, runs the command and returns the exit code.
int run_program(std::vector<std::string> arguments);

}  // namespace jobwarden
