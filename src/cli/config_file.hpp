#pragma once

#include "cli/settings.hpp"
#include "os/files.hpp"

namespace jobwarden {

/// The options that a TOML file sets. Its metrics and mappings go into the catalogue. Throws
/// Failure with the line.
SettingsByName read_config_file(const Path& path, Catalogue& catalogue);

}  // namespace jobwarden
