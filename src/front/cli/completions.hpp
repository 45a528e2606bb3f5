#pragma once

#include <string>

/// Scripts that complete commands and options. Their fixed parts are in completions/.
namespace jobwarden {

std::string bash_completions();
std::string zsh_completions();
std::string fish_completions();

}  // namespace jobwarden
