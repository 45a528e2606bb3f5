#include "analysis/import/line_protocol.hpp"

#include <algorithm>

#include "analysis/input/numbers.hpp"

namespace jobwarden {
namespace {

bool skip(std::string_view& rest, char mark) {
  const bool found = rest.starts_with(mark);
  if (found) rest.remove_prefix(1);
  return found;
}

/// Removes and unescapes the text up to the first of the stops that has no backslash before it.
template <char... Stops>
std::string_view take_until(std::string_view& rest, LabelledLine& line) {
  const auto is_stop = [](char c) { return ((c == Stops) || ...); };
  std::size_t size = 0;
  while (size < rest.size() && !is_stop(rest[size]) && rest[size] != '\\') ++size;
  const std::string_view plain = rest.substr(0, size);
  rest.remove_prefix(size);
  if (!rest.starts_with('\\')) return plain;
  std::string taken(plain);
  for (; !rest.empty() && !is_stop(rest.front()); rest.remove_prefix(1)) {
    if (rest.size() > 1 && rest.front() == '\\' &&
        std::string_view(", =\"\\").find(rest[1]) != std::string_view::npos)
      rest.remove_prefix(1);
    taken += rest.front();
  }
  return line.keep(std::move(taken));
}

bool is_boolean(std::string_view text) {
  if (text.front() <= '9') return false;
  const std::string word = lower_case(text);
  return word == "t" || word == "f" || word == "true" || word == "false";
}

/// Texts and booleans are left out.
Result<void> take_field(std::string_view& rest, LabelledLine& line) {
  const std::string_view from_here = rest;
  const std::string_view key = take_until<'=', ',', ' '>(rest, line);
  if (key.empty() || !skip(rest, '='))
    return because("expected a field such as name=1.5, found {}", excerpt(from_here));
  if (skip(rest, '"')) {
    take_until<'"'>(rest, line);
    if (!skip(rest, '"')) return because("expected a closing quote after {}", excerpt(from_here));
    return {};
  }
  std::string_view value = take_until<',', ' '>(rest, line);
  if (value.size() > 1 && (value.ends_with('i') || value.ends_with('u'))) value.remove_suffix(1);
  if (value.empty()) return because("{}: expected a number, found ''", key);
  if (!is_boolean(value)) line.fields.push_back({key, value});
  return {};
}

class LineProtocol final : public LabelledFormat {
 public:
  const LabelledKind& kind() const override {
    static constexpr LabelledKind kKind{"line_protocol", LabelledKind::Unmapped::kept};
    return kKind;
  }
  std::unique_ptr<LabelledFormat> clone() const override { return line_protocol_format(); }

  Result<void> split(std::string_view text, LabelledLine& line) override {
    std::string_view rest = trim(text);
    if (rest.starts_with('#') || rest.starts_with("CREATE DATABASE ") ||
        rest.starts_with("CREATE RETENTION POLICY "))
      return {};
    // As `telegraf --test` prints them.
    if (rest.starts_with("> ")) rest.remove_prefix(2);
    line.measurement = take_until<',', ' '>(rest, line);
    while (skip(rest, ',')) {
      const std::string_view from_here = rest;
      const std::string_view key = take_until<'=', ',', ' '>(rest, line);
      if (!skip(rest, '='))
        return because("expected a tag such as host=n1, found {}", excerpt(from_here));
      line.labels.push_back({key, take_until<',', ' '>(rest, line)});
    }
    if (line.measurement.empty() || rest.empty())
      return because("expected a measurement and its fields, found {}", excerpt(text));
    rest = trim(rest);
    do {
      if (auto taken = take_field(rest, line); !taken) return taken;
    } while (skip(rest, ','));
    if (!line.fields.empty()) line.time = trim(rest);
    line.node = line.take_label({"hostname", "host", "node"});
    // cc-metric-collector's slices of a GPU are no further GPUs, and repeat its power.
    if (line.label("stype") == "mig")
      line.measurement = line.keep("mig_" + std::string(line.measurement));
    return {};
  }
};

}  // namespace

bool is_protocol_line(std::string_view line) {
  LabelledLine parts;
  const auto is_number = [](const auto& field) { return parse_level(field.value).has_value(); };
  return LineProtocol().split(line, parts) && !parts.measurement.empty() &&
         std::ranges::all_of(parts.fields, is_number) &&
         (parts.time.empty() || parse_number<std::int64_t>(parts.time));
}

std::unique_ptr<LabelledFormat> line_protocol_format() { return std::make_unique<LineProtocol>(); }

}  // namespace jobwarden
