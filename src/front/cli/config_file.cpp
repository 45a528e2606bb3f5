#include "front/cli/config_file.hpp"

#include <toml++/toml.h>

#include <algorithm>
#include <sstream>

#include "analysis/input/input.hpp"
#include "base/core/nesting.hpp"
#include "base/core/text.hpp"
#include "front/cli/options.hpp"

namespace jobwarden {
namespace {

constexpr std::size_t kLongestKeyShown = 100;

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

std::optional<std::string> value_text(const toml::node& node, const Option& option) {
  const auto* array = node.as_array();
  if (array == nullptr) return scalar_text(node);
  const bool arguments = option.value == "ARGS";
  if (!arguments && option.value != "LIST" && !option.is_repeated()) return std::nullopt;
  std::vector<std::string> items;
  for (const auto& element : *array) {
    const auto item = scalar_text(element);
    if (!item) return std::nullopt;
    items.push_back(arguments ? quoted_for_shell(*item) : *item);
  }
  if (option.is_repeated()) return join(items, "\n");
  return join(items, arguments ? " " : ",");
}

/// Through Input, for whatever encoding and line ends an editor gave it.
std::string read_config_text(const Path& path) {
  constexpr std::size_t kLargestConfig = 1U << 20U;
  Input input(path);
  std::string text;
  while (const auto line = input.next_line()) {
    text.append(*line).push_back('\n');
    if (text.size() > kLargestConfig)
      throw Failure("{}: a config file holds at most 1 MiB", path.string());
  }
  refuse_deep_toml(text, path.native());
  return text;
}

}  // namespace

SettingsByName read_config_file(const Path& path, Catalogue& catalogue, Rules& rules,
                                NodeTypes& node_types) {
  const std::string text = read_config_text(path);
  toml::table document;
  try {
    document = toml::parse(text);
  } catch (const toml::parse_error& error) {
    const auto lines = split(text, '\n');
    const std::size_t line = std::clamp<std::size_t>(error.source().begin.line, 1, lines.size());
    throw Failure("{}:{}: {} is not TOML: {}", path.string(), line, excerpt(lines[line - 1]),
                  error.description());
  }
  catalogue.extend(text, path);
  rules.extend(text, path, catalogue);
  node_types.extend(text, path);
  SettingsByName settings;
  const auto take = [&](const std::string& prefix, const toml::key& key, const toml::node& node) {
    const std::string whole = prefix + std::string(key.str());
    const std::string origin = fmt::format("{}:{}: {}", path.string(), key.source().begin.line,
                                           whole.substr(0, kLongestKeyShown));
    const std::string name = replaced(replaced(lower_case(whole), '_', '-'), '.', '-');
    const Option& option = nearest_option(name);
    if (option.name != name) {
      throw Failure("{} is not an option; the nearest is {}", origin,
                    replaced(option.name, '-', '_'));
    }
    const auto value = value_text(node, option);
    if (!value) throw Failure("{}: expected a single value", origin);
    settings[name] = {*value, origin, true};
  };
  for (const auto& [key, node] : document) {
    if (Catalogue::is_section(key) || Rules::is_section(key) || NodeTypes::is_section(key))
      continue;
    if (const auto* table = node.as_table(); table != nullptr && key == "publish") {
      for (const auto& [inner, value] : *table) take("publish.", inner, value);
    } else {
      take("", key, node);
    }
  }
  return settings;
}

}  // namespace jobwarden
