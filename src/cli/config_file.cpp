#include "cli/config_file.hpp"

#include <toml++/toml.h>

#include <algorithm>
#include <sstream>

#include "cli/options.hpp"
#include "core/text.hpp"

namespace jobwarden {
namespace {

std::string replaced(std::string_view text, char from, char to) {
  std::string result(text);
  std::ranges::replace(result, from, to);
  return result;
}

/// As the value would be typed after its flag.
std::optional<std::string> scalar_text(const toml::node& node) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* flag = node.as_boolean()) return flag->get() ? "true" : "false";
  if (const auto* whole = node.as_integer()) return std::to_string(whole->get());
  if (const auto* number = node.as_floating_point()) return fmt::format("{}", number->get());
  std::ostringstream text;
  if (const auto* time = node.as_date_time()) text << time->get();
  if (const auto* date = node.as_date()) text << date->get();
  return text.view().empty() ? std::nullopt : std::optional(text.str());
}

std::string shell_quoted(std::string_view word) {
  std::string quoted = "\"";
  for (const char c : word) quoted.append(c == '"' || c == '\\' ? "\\" : "").push_back(c);
  return quoted + "\"";
}

std::optional<std::string> value_text(const toml::node& node, const Option& option) {
  const auto* array = node.as_array();
  if (array == nullptr) return scalar_text(node);
  const bool arguments = option.value == "ARGS";
  if (!arguments && option.value != "LIST") return std::nullopt;
  std::vector<std::string> items;
  for (const auto& element : *array) {
    const auto item = scalar_text(element);
    if (!item) return std::nullopt;
    items.push_back(arguments ? shell_quoted(*item) : *item);
  }
  return join(items, arguments ? " " : ",");
}

}  // namespace

SettingsByName read_config_file(const Path& path) {
  toml::table document;
  try {
    document = toml::parse(or_throw(read_file(path)));
  } catch (const toml::parse_error& error) {
    throw Failure("{}:{}: {}", path.string(), error.source().begin.line, error.description());
  }
  SettingsByName settings;
  for (const auto& [key, node] : document) {
    const std::string origin =
        fmt::format("{}:{}: {}", path.string(), key.source().begin.line, key.str());
    const std::string name = replaced(key.str(), '_', '-');
    const Option& option = nearest_option(name);
    if (option.name != name) {
      throw Failure("{} is not an option; the nearest is {}", origin,
                    replaced(option.name, '-', '_'));
    }
    const auto text = value_text(node, option);
    if (!text) throw Failure("{}: expected a single value", origin);
    settings[name] = {*text, origin, true};
  }
  return settings;
}

}  // namespace jobwarden
