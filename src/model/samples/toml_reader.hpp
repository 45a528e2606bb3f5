#pragma once

#include <toml++/toml.h>

#include "base/core/text.hpp"

namespace jobwarden {

/// What the readers of the config file's sections share. Errors name the file and the line.
class TomlReader {
 public:
  explicit TomlReader(const std::string& file) : file_(file) {}

 protected:
  toml::table parse(std::string_view text) const {
    try {
      return toml::parse(text);
    } catch (const toml::parse_error& error) {
      throw Failure("{}:{}: {}", file_, error.source().begin.line, error.description());
    }
  }

  [[noreturn]] void fail(const toml::node& node, const std::string& text) const {
    throw Failure("{}:{}: {}", file_, node.source().begin.line, text);
  }

  /// The key's position among those that are allowed.
  std::size_t position_of(const toml::key& key, const toml::node& node,
                          const std::vector<std::string_view>& keys) const {
    const std::size_t at = nearest_name(key.str(), keys);
    if (keys[at] != key.str())
      fail(node, fmt::format("{} is not a key here; the nearest is {}", key.str(), keys[at]));
    return at;
  }

 private:
  const std::string& file_;
};

}  // namespace jobwarden
