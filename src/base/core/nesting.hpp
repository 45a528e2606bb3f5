#pragma once

#include <string_view>

/// The parsers of JSON and TOML spend memory or stack on each level.
namespace jobwarden {

inline constexpr int kDeepestNesting = 32;

/// Throws Failure, with the file and the line, if arrays, inline tables or the parts of a dotted
/// key nest too deep.
void refuse_deep_toml(std::string_view text, std::string_view file);

}  // namespace jobwarden
