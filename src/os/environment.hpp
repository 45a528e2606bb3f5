#pragma once

#include <map>
#include <optional>
#include <string>

namespace jobwarden {

using Environment = std::map<std::string, std::string>;

Environment current_environment();

/// Nothing if the variable is unset or empty.
std::optional<std::string> variable(const std::string& name);

/// Without its domain.
std::string short_host_name();

std::string user_name();
std::optional<std::string> home_folder();

}  // namespace jobwarden
