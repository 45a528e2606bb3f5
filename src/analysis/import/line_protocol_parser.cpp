#include "analysis/import/line_protocol_parser.hpp"

#include "base/core/text.hpp"

namespace jobwarden {
namespace {

/// Removes and unescapes the text up to the first of `stops` that has no backslash before it.
std::string take_until(std::string_view& rest, std::string_view stops) {
  std::string taken;
  for (; !rest.empty() && stops.find(rest.front()) == std::string_view::npos;
       rest.remove_prefix(1)) {
    if (rest.size() > 1 && rest.front() == '\\' &&
        std::string_view(", =\"\\").find(rest[1]) != std::string_view::npos) {
      rest.remove_prefix(1);
    }
    taken += rest.front();
  }
  return taken;
}

bool skip(std::string_view& rest, char mark) {
  const bool found = rest.starts_with(mark);
  if (found) rest.remove_prefix(1);
  return found;
}

bool is_boolean(std::string_view text) {
  if (text.empty() || std::string_view("tTfF").find(text.front()) == std::string_view::npos)
    return false;
  const std::string word = lower_case(text);
  return word == "t" || word == "f" || word == "true" || word == "false";
}

Result<void> take_field(std::string_view& rest, ProtocolLine& parsed) {
  const std::string_view from_here = rest;
  std::string key = take_until(rest, "=, ");
  if (key.empty() || !skip(rest, '='))
    return because("expected a field such as name=1.5, found {}", excerpt(from_here));
  if (skip(rest, '"')) {
    take_until(rest, "\"");
    if (!skip(rest, '"')) return because("expected a closing quote after {}", excerpt(from_here));
    return {};
  }
  std::string_view value = rest.substr(0, rest.find_first_of(", "));
  rest.remove_prefix(value.size());
  if (is_boolean(value)) return {};
  if (value.ends_with('i') || value.ends_with('u')) value.remove_suffix(1);
  if (!parse_number<double>(value))
    return because("{}: expected a number, found {}", key, excerpt(value));
  parsed.fields.emplace_back(std::move(key), value);
  return {};
}

}  // namespace

Result<ProtocolLine> parse_protocol_line(std::string_view line) {
  std::string_view rest = trim(line);
  // As `telegraf --test` prints them.
  if (rest.starts_with("> ")) rest.remove_prefix(2);
  ProtocolLine parsed{take_until(rest, ", ")};
  while (skip(rest, ',')) {
    const std::string_view from_here = rest;
    const std::string key = take_until(rest, "=, ");
    if (!skip(rest, '='))
      return because("expected a tag such as host=n1, found {}", excerpt(from_here));
    parsed.tags[key] = take_until(rest, ", ");
  }
  if (parsed.measurement.empty() || rest.empty())
    return because("expected a measurement and its fields, found {}", excerpt(line));
  rest = trim(rest);
  do {
    if (const auto taken = take_field(rest, parsed); !taken) return tl::unexpected(taken.error());
  } while (skip(rest, ','));
  parsed.time = trim(rest);
  return parsed;
}

}  // namespace jobwarden
