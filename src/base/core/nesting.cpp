#include "base/core/nesting.hpp"

#include <algorithm>

#include "base/core/result.hpp"

namespace jobwarden {
namespace {

/// The position of the last quote of the string that begins at `at`.
std::size_t end_of_string(std::string_view text, std::size_t at) {
  const char quote = text[at];
  const std::string_view triple = quote == '"' ? R"(""")" : "'''";
  const bool is_triple = text.substr(at).starts_with(triple);
  for (at += is_triple ? triple.size() : 1; at < text.size(); ++at) {
    if (text[at] == '\\' && quote == '"') {
      ++at;
    } else if (text[at] == quote && !is_triple) {
      return at;
    } else if (is_triple && text.substr(at).starts_with(triple)) {
      // The text itself may end in quotes.
      return std::min(text.find_first_not_of(quote, at), text.size()) - 1;
    }
  }
  return text.size();
}

[[noreturn]] void refuse_depth(std::string_view before, std::string_view file) {
  throw Failure("{}:{}: it is nested more than {} deep", file, std::ranges::count(before, '\n') + 1,
                kDeepestNesting);
}

/// Follows the brackets. True if this one is too many.
bool nests_too_deep(char c, int& depth) {
  if ((c == ']' || c == '}') && depth > 0) --depth;
  return (c == '[' || c == '{') && ++depth > kDeepestNesting;
}

}  // namespace

void refuse_deep_toml(std::string_view text, std::string_view file) {
  int depth = 0;
  int key_parts = 1;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '=' || c == ',' || c == '\n') key_parts = 1;
    if (nests_too_deep(c, depth) || (c == '.' && ++key_parts > kDeepestNesting))
      refuse_depth(text.substr(0, at), file);
    if (c == '"' || c == '\'') at = end_of_string(text, at);
    if (c == '#') at = std::min(text.find('\n', at), text.size()) - 1;
  }
}

}  // namespace jobwarden
