#include "base/core/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <utf8proc.h>

#include <algorithm>
#include <numeric>
#include <utility>

namespace jobwarden {
namespace {

constexpr bool is_space(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }

struct Character {
  std::size_t bytes = 1;
  utf8proc_int32_t code = -1;  ///< Negative for a byte that starts no character.
};

Character first_character(std::string_view text) {
  Character first;
  const auto bytes = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                      std::ssize(text), &first.code);
  if (bytes > 0) first.bytes = bytes;
  return first;
}

bool is_storable(utf8proc_int32_t code) { return code > 0; }

bool is_printable(utf8proc_int32_t code) {
  // These reverse the text that follows them.
  const bool reorders = (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  return code > 0 && utf8proc_category(code) != UTF8PROC_CATEGORY_CC && !reorders;
}

/// With "?" for each byte of the others.
std::string keep_characters(std::string_view text, bool (*is_kept)(utf8proc_int32_t)) {
  std::string kept;
  while (!text.empty()) {
    const auto [bytes, code] = first_character(text);
    is_kept(code) ? kept.append(text, 0, bytes) : kept.append(bytes, '?');
    text.remove_prefix(bytes);
  }
  return kept;
}

/// The bytes and the columns of the longest start that fits, and of at least one character.
std::pair<std::size_t, std::size_t> fit_into(std::string_view text, std::size_t width) {
  std::size_t end = 0;
  std::size_t used = 0;
  while (end < text.size()) {
    const auto [bytes, code] = first_character(text.substr(end));
    const std::size_t columns = code < 0 ? 1 : utf8proc_charwidth(code);
    if (used + columns > width && end > 0) break;
    used += columns;
    end += bytes;
  }
  return {end, used};
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t at = 1; at < row.size(); ++at) {
      const std::size_t replace = std::exchange(diagonal, row[at]) + (c == to[at - 1] ? 0 : 1);
      row[at] = std::min({replace, row[at] + 1, row[at - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::string join(const std::vector<std::string>& items, std::string_view separator) {
  return fmt::format("{}", fmt::join(items, separator));
}

std::string name_some(const std::vector<std::string>& names) {
  constexpr std::size_t kNamed = 3;
  if (names.size() <= kNamed + 1) return join(names, ", ");
  return fmt::format("{} and {} more", join({names.begin(), names.begin() + kNamed}, ", "),
                     names.size() - kNamed);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> fields;
  for (auto at = text.find(separator); at != std::string_view::npos; at = text.find(separator)) {
    fields.push_back(text.substr(0, at));
    text.remove_prefix(at + 1);
  }
  fields.push_back(text);
  return fields;
}

std::vector<std::string_view> words(std::string_view text) {
  std::vector<std::string_view> found;
  constexpr std::size_t kUsualWord = 6;
  constexpr std::size_t kMostExpected = 64;
  found.reserve(std::min(text.size() / kUsualWord + 1, kMostExpected));
  for (std::size_t begin = 0, end = 0; begin < text.size(); begin = ++end) {
    while (end < text.size() && !is_space(text[end])) ++end;
    if (end > begin) found.push_back(text.substr(begin, end - begin));
  }
  return found;
}

Result<std::vector<std::string>> shell_words(std::string_view text) {
  std::vector<std::string> found;
  bool in_word = false;
  char quote = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (quote == 0 && is_space(c)) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) found.emplace_back();
    if (c == '\\' && quote != '\'' && at + 1 < text.size()) {
      found.back() += text[++at];
    } else if (quote == 0 && (c == '"' || c == '\'')) {
      quote = c;
    } else if (c == quote) {
      quote = 0;
    } else {
      found.back() += c;
    }
  }
  if (quote != 0) return because("a quote is not closed in {}", excerpt(text));
  return found;
}

std::string quoted_for_shell(std::string_view word) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("_-+=/.,:@%").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return std::string(word);
  const auto parts = split(word, '\'');
  return "'" + join({parts.begin(), parts.end()}, R"('\'')") + "'";
}

std::vector<std::string_view> ended_lines(std::string_view text) {
  auto lines = split(text, '\n');
  lines.pop_back();
  return lines;
}

std::optional<std::string> field_of(std::string_view text, std::string_view name) {
  for (const auto line : split(text, '\n')) {
    const auto colon = line.find(':');
    if (colon != std::string_view::npos && trim(line.substr(0, colon)) == name)
      return std::string(trim(line.substr(colon + 1)));
  }
  return std::nullopt;
}

std::string printable(std::string_view text) { return keep_characters(text, is_printable); }

std::string valid_utf8(std::string_view text) { return keep_characters(text, is_storable); }

std::size_t width_of(std::string_view text) { return fit_into(text, SIZE_MAX).second; }

std::string_view start_that_fits(std::string_view text, std::size_t width) {
  return text.substr(0, fit_into(text, width).first);
}

std::string without_passwords(std::string_view text) {
  std::string safe(text);
  for (auto at = safe.find("password="); at != std::string::npos; at = safe.find("password=", at)) {
    at += std::string_view("password=").size();
    safe.replace(at, std::min(safe.find_first_of("& ", at), safe.size()) - at, "***");
  }
  for (auto at = safe.find("://"); at != std::string::npos; at = safe.find("://", at + 1)) {
    const auto colon = safe.find_first_of(":/@", at + 3);
    const auto end = safe.rfind('@', safe.find(' ', safe.find('@', at)));
    if (colon != std::string::npos && safe[colon] == ':' && end != std::string::npos && colon < end)
      safe.replace(colon + 1, end - colon - 1, "***");
  }
  return safe;
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t kLongest = 60;
  constexpr std::size_t kLongestUrl = 4096;
  const std::string safe = without_passwords(text.substr(0, kLongestUrl));
  return fmt::format("'{}{}'", printable(safe.substr(0, kLongest)),
                     safe.size() > kLongest ? "..." : "");
}

std::size_t nearest_name(std::string_view name, const std::vector<std::string_view>& names) {
  if (const auto same = std::ranges::find(names, name); same != names.end())
    return same - names.begin();
  constexpr std::size_t kLongestCompared = 100;
  name = name.substr(0, kLongestCompared);
  const auto distance = [&](std::string_view other) {
    return std::pair(!other.starts_with(name), edit_distance(name, other));
  };
  return std::ranges::min_element(names, {}, distance) - names.begin();
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace jobwarden
