#include "front/web/http.hpp"

#include <fmt/format.h>

#include <cctype>

namespace jobwarden {
namespace {

std::string percent_encoded(std::string_view text) {
  std::string encoded;
  for (const unsigned char c : text) {
    const bool is_plain = c < 0x80 && (std::isalnum(c) != 0 ||
                                       std::string_view("-_.,@:").find(static_cast<char>(c)) !=
                                           std::string_view::npos);
    encoded += is_plain ? std::string(1, static_cast<char>(c)) : fmt::format("%{:02X}", c);
  }
  return encoded;
}

}  // namespace

std::vector<std::string> Fields::all(std::string_view name) const {
  std::vector<std::string> values;
  for (auto [field, end] = fields_.equal_range(name); field != end; ++field) {
    if (!field->second.empty()) values.push_back(field->second);
  }
  return values;
}

std::optional<std::string> Fields::last(std::string_view name) const {
  const auto values = all(name);
  return values.empty() ? std::nullopt : std::optional(values.back());
}

std::vector<std::string> Fields::names() const {
  std::vector<std::string> all_names;
  for (const auto& [name, value] : fields_) all_names.push_back(name);
  return all_names;
}

Fields Fields::with(const std::string& name, const std::string& value) const {
  Fields changed = *this;
  changed.fields_.erase(name);
  if (!value.empty()) changed.add(name, value);
  return changed;
}

std::string Fields::address(std::string_view page) const {
  std::string text(page);
  for (const auto& [name, value] : fields_) {
    if (!value.empty())
      text += fmt::format("{}{}={}", text.size() == page.size() ? '?' : '&', percent_encoded(name),
                          percent_encoded(value));
  }
  return text;
}

}  // namespace jobwarden
