#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/core/result.hpp"

namespace jobwarden {

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);
std::string join(const std::vector<std::string>& items, std::string_view separator);

/// "a, b, c and 5 more", for messages.
std::string name_some(const std::vector<std::string>& names);

/// Keeps empty fields.
std::vector<std::string_view> split(std::string_view text, char separator);

/// Without what follows the last line feed.
std::vector<std::string_view> ended_lines(std::string_view text);

/// The value of the first "name : value" line, as files in /proc have them.
std::optional<std::string> field_of(std::string_view text, std::string_view name);

/// The runs of text between white space.
std::vector<std::string_view> words(std::string_view text);

/// Splits as a shell does with quotes and backslashes, and expands nothing.
Result<std::vector<std::string>> shell_words(std::string_view text);

/// As one word of a shell's, in quotes only if it needs them.
std::string quoted_for_shell(std::string_view word);

/// Valid UTF-8 without control characters, so that foreign text cannot drive a terminal.
std::string printable(std::string_view text);

/// With "?" for NUL and for what is not UTF-8.
std::string valid_utf8(std::string_view text);

/// The columns that printable text takes on a terminal.
std::size_t width_of(std::string_view text);

/// Its longest start that takes no more, and at least one character.
std::string_view start_that_fits(std::string_view text, std::size_t width);

/// With "***" for those in database URLs.
std::string without_passwords(std::string_view text);

/// Printable, shortened, in quotes and without passwords, for naming bad input in a message.
std::string excerpt(std::string_view text);

/// The position of `name` among the names, or else of the one that was most likely meant.
std::size_t nearest_name(std::string_view name, const std::vector<std::string_view>& names);

/// "1 node", "2 nodes".
std::string counted(std::size_t count, std::string_view noun);

/// The whole text as a number, whatever the locale.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number value{};
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc{} || stop != end) return std::nullopt;
  return value;
}

}  // namespace jobwarden
