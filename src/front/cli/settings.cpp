#include "front/cli/settings.hpp"

#include <algorithm>
#include <cctype>

#include "base/calendar/parse_time.hpp"
#include "base/core/text.hpp"
#include "base/os/environment.hpp"
#include "front/cli/config_file.hpp"

namespace jobwarden {
namespace {

std::string variable_name(std::string_view option) {
  std::string name = "JOBWARDEN_";
  for (const char c : option) name += c == '-' ? '_' : static_cast<char>(std::toupper(c));
  return name;
}

std::vector<Path> usual_config_files() {
  std::vector<Path> files;
  if (const auto folder = variable("XDG_CONFIG_HOME")) {
    files.push_back(Path(*folder) / "jobwarden/config.toml");
  } else if (const auto home = home_folder()) {
    files.push_back(Path(*home) / ".config/jobwarden/config.toml");
  }
  files.emplace_back("/etc/jobwarden/config.toml");
  std::error_code ignored;
  std::erase_if(files, [&](const Path& file) { return !std::filesystem::exists(file, ignored); });
  return files;
}

auto number_from(double least, std::string_view expected) {
  return [=](std::string_view text) -> Result<double> {
    const auto value = parse_number<double>(trim(text));
    if (value && *value > kLongestSeconds) return because("{} is too large", excerpt(text));
    if (value && *value >= least) return *value;
    return because("expected {}, found {}", expected, excerpt(text));
  };
}

}  // namespace

Settings::Settings(SettingsByName flags) : values_(std::move(flags)) {
  for (const Option& option : kOptions) {
    const std::string name = variable_name(option.name);
    if (const auto value = variable(name)) values_.emplace(option.name, Setting{*value, name});
  }
  const auto named_file = text("config");
  auto files = named_file ? std::vector<Path>{*named_file} : usual_config_files();
  // The site's file first, so that the user's overrides it.
  std::ranges::reverse(files);
  SettingsByName from_files;
  for (const Path& file : files) {
    for (auto& [name, setting] : read_config_file(file, catalogue_, rules_, node_types_))
      from_files[name] = std::move(setting);
  }
  // A node type is part of a config file, so a flag or a variable beats it too.
  for (auto& [name, type] : node_types_.by_name) {
    if (has("base-power-w")) type.base_power_w.reset();
    if (has("peak-gflops")) type.peaks.gflops.reset();
    if (has("peak-memory-gb-s")) type.peaks.memory_gb_s.reset();
  }
  values_.merge(from_files);
}

std::optional<std::string> Settings::text(OptionName name) const {
  return parsed(name, [](std::string_view text) -> Result<std::string> {
    if (text.empty()) return because("must not be empty");
    return std::string(text);
  });
}

std::optional<std::string> Settings::text_for_this_call(OptionName name) const {
  const auto found = values_.find(name.text);
  return found == values_.end() || found->second.from_file ? std::nullopt : text(name);
}

std::optional<bool> Settings::boolean(OptionName name) const {
  return parsed(name, [](std::string_view text) -> Result<bool> {
    const std::string word = lower_case(trim(text));
    if (word == "true" || word == "1" || word == "yes" || word == "on") return true;
    if (word == "false" || word == "0" || word == "no" || word == "off") return false;
    return because("expected true or false, found {}", excerpt(text));
  });
}

std::optional<double> Settings::positive(OptionName name) const {
  return parsed(name, number_from(1e-9, "a number above 0"));
}

std::optional<double> Settings::non_negative(OptionName name) const {
  return parsed(name, number_from(0, "a number, 0 or above"));
}

std::optional<int> Settings::count(OptionName name) const {
  return parsed(name, [](std::string_view text) -> Result<int> {
    const auto value = parse_number<int>(trim(text));
    if (value && *value >= 0) return *value;
    return because("expected a whole number, 0 or above, found {}", excerpt(text));
  });
}

std::optional<Duration> Settings::seconds(OptionName name) const {
  const auto value = positive(name);
  return value ? std::optional(from_seconds(*value)) : std::nullopt;
}

std::optional<Time> Settings::time(OptionName name) const {
  return parsed(name, [&](std::string_view text) { return parse_time(text, zone()); });
}

TimeZone Settings::zone() const {
  return parsed("timezone", TimeZone::named).value_or(TimeZone::local());
}

}  // namespace jobwarden
