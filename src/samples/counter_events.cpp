#include "samples/counter_events.hpp"

#include "core/text.hpp"

namespace jobwarden {
namespace {

std::optional<std::uint64_t> parse_code(std::string_view text) {
  if (!text.starts_with("0x")) return parse_number<std::uint64_t>(text);
  std::uint64_t value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data() + 2, end, value, 16);
  return error == std::errc{} && stop == end ? std::optional(value) : std::nullopt;
}

}  // namespace

Result<EventSpec> EventSpec::parse(std::string_view text) {
  const auto wrong = [&] {
    return because(
        "expected an event such as cpu/event=0xc0,umask=0x01/ or hardware/cycles/, found {}",
        excerpt(text));
  };
  const auto weighted = split(text, '*');
  const auto parts = split(trim(weighted.back()), '/');
  const auto weight =
      weighted.size() == 1 ? 1 : parse_number<std::uint64_t>(trim(weighted.front()));
  if (!weight || weighted.size() > 2 || parts.size() < 2 || parts[0].empty() || parts[1].empty() ||
      parts.size() > 3 || (parts.size() == 3 && !parts[2].empty())) {
    return wrong();
  }
  EventSpec spec{*weight, std::string(parts[0])};
  if (parts[1].find('=') == std::string_view::npos) {
    spec.name = parts[1];
    return spec;
  }
  for (const auto term : split(parts[1], ',')) {
    const auto sides = split(term, '=');
    const auto value = sides.size() == 1 ? 1 : parse_code(trim(sides.back()));
    if (!value || sides.size() > 2) return wrong();
    spec.terms.emplace_back(trim(sides.front()), *value);
  }
  return spec;
}

}  // namespace jobwarden
