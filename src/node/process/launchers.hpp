#pragma once

#include <string>
#include <string_view>
#include <vector>

/// The programs that stand between a command and its trainer.
namespace jobwarden {

bool is_shell(std::string_view executable);

/// Whether it runs the command at the end of its own. It catches signals only to pass them on.
bool is_launcher(std::string_view executable, const std::vector<std::string>& argv);

/// Whether it is a launcher that other nodes drop from their rendezvous when it falls silent.
bool keeps_a_rendezvous(const std::vector<std::string>& argv);

}  // namespace jobwarden
