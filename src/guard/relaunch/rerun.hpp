#pragma once

#include <string>

#include "guard/relaunch/wrappers.hpp"

namespace jobwarden {

/// What a trainer does by itself, and so need not be proven of its wrapper.
struct TrainerAbilities {
  bool tells_trainings_apart = false;  ///< And finds them again in a folder of another name.
  bool needs_no_arguments = false;
};

/// A relaunch runs the whole wrapper again. Says what harm that could do; empty if none.
std::string harm_of_running_again(const Start& start, TrainerAbilities trainer);

/// How many of the script's lines give its arguments to a program.
int takers_of_arguments(const Wrapper& script);

/// The word that names what the line runs, after assignments and the likes of `exec`.
std::string program_of(const ShellCommand& line);

}  // namespace jobwarden
