#pragma once

#include "cli/settings.hpp"
#include "os/files.hpp"

namespace jobwarden {

/// The options that a TOML file sets. Throws Failure with the line.
SettingsByName read_config_file(const Path& path);

}  // namespace jobwarden
