#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "analysis/findings/rules.hpp"
#include "base/calendar/time_zone.hpp"
#include "base/core/time.hpp"
#include "front/cli/options.hpp"
#include "model/samples/catalogue.hpp"
#include "model/samples/node_types.hpp"

namespace jobwarden {

struct Setting {
  std::string text;
  std::string origin;  ///< The flag, the variable, or the file, line and key.
  bool from_file = false;
};

using SettingsByName = std::map<std::string, Setting, std::less<>>;

/// The options' values: a flag beats a variable beats the config files. A bad value throws
/// Failure, naming where it was set.
class Settings {
 public:
  explicit Settings(SettingsByName flags);

  /// The built-in one, with what the config files add.
  const Catalogue& catalogue() const { return catalogue_; }
  const Rules& rules() const { return rules_; }
  const NodeTypes& node_types() const { return node_types_; }

  /// For a name that a lower layer asks for. Null if it is not set.
  const Setting* find(std::string_view name) const {
    const auto found = values_.find(name);
    return found == values_.end() ? nullptr : &found->second;
  }
  bool has(OptionName name) const { return values_.contains(name.text); }

  std::optional<std::string> text(OptionName name) const;
  /// Leaves out the config files. A cluster or project set there labels new jobs; it neither hides
  /// stored ones nor renames those that an input describes.
  std::optional<std::string> text_for_this_call(OptionName name) const;
  std::optional<bool> boolean(OptionName name) const;
  bool is_on(OptionName name) const { return boolean(name).value_or(false); }
  std::optional<double> positive(OptionName name) const;
  std::optional<double> non_negative(OptionName name) const;
  std::optional<int> count(OptionName name) const;
  std::optional<Duration> seconds(OptionName name) const;
  std::optional<Time> time(OptionName name) const;
  /// That of --timezone, or else the local one.
  TimeZone zone() const;

  /// `parse` takes the text and returns a Result.
  template <class Parse>
  auto parsed(OptionName name, Parse parse) const {
    using Value = typename std::invoke_result_t<Parse, std::string_view>::value_type;
    const auto found = values_.find(name.text);
    if (found == values_.end()) return std::optional<Value>();
    auto value = parse(std::string_view(found->second.text));
    if (!value) throw Failure("{}: {}", found->second.origin, value.error().message);
    return std::optional<Value>(*std::move(value));
  }

 private:
  SettingsByName values_;
  Catalogue catalogue_ = Catalogue::built_in();
  Rules rules_ = Rules::built_in();
  NodeTypes node_types_;
};

}  // namespace jobwarden
