#pragma once

#include "base/os/files.hpp"
#include "front/cli/settings.hpp"

namespace jobwarden {

/// The options that a TOML file sets. Its metrics and mappings go into the catalogue, and its rules
/// into `rules`. Throws Failure with the line.
SettingsByName read_config_file(const Path& path, Catalogue& catalogue, Rules& rules,
                                NodeTypes& node_types);

}  // namespace jobwarden
