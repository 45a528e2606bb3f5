#pragma once

#include <string_view>

/// The parsers of JSON and TOML spend memory or stack on each level, so the text is looked at
/// first. The JSON parser's own callback would take time by the square of an array's length.
namespace jobwarden {

/// Throws Failure, with the file and the line, if arrays and objects nest too deep.
void refuse_deep_json(std::string_view text, std::string_view file);

/// Likewise for arrays and inline tables, and for the parts of a dotted key.
void refuse_deep_toml(std::string_view text, std::string_view file);

}  // namespace jobwarden
