#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

namespace jobwarden {

/// The names of an enumeration's values, in the order of their declaration.
template <class Enum, std::size_t Count>
struct EnumNames {
  std::array<std::string_view, Count> names;

  constexpr std::string_view operator()(Enum value) const {
    return names.at(static_cast<std::size_t>(value));
  }

  constexpr std::optional<Enum> parse(std::string_view name) const {
    const auto found = std::find(names.begin(), names.end(), name);
    if (found == names.end()) return std::nullopt;
    return static_cast<Enum>(found - names.begin());
  }
};

template <class Enum, class... Names>
constexpr EnumNames<Enum, sizeof...(Names)> name_values(Names... names) {
  return {{std::string_view(names)...}};
}

}  // namespace jobwarden
