#pragma once

#include <optional>
#include <string_view>

/// The parsers of JSON and TOML spend memory or stack on each level, so the text is looked at
/// first.
namespace jobwarden {

inline constexpr int kDeepestNesting = 32;

/// The line on which arrays and objects first nest deeper than that, if any.
std::optional<std::size_t> too_deep_json_line(std::string_view text);

/// Likewise for arrays and inline tables, and for the parts of a dotted key.
std::optional<std::size_t> too_deep_toml_line(std::string_view text);

}  // namespace jobwarden
