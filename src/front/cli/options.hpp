#pragma once

#include <span>
#include <string_view>

namespace jobwarden {

/// An option is a flag `--some-name`, a variable JOBWARDEN_SOME_NAME and a config key `some_name`.
struct Option {
  std::string_view name;
  std::string_view value;     ///< What the value is, for --help. Empty for a switch.
  std::string_view commands;  ///< Those that take it, between spaces.
  std::string_view group;
  std::string_view help;
};

std::span<const Option> all_options();

/// The option with this name, or else the one that was most likely meant.
const Option& nearest_option(std::string_view name);

}  // namespace jobwarden
