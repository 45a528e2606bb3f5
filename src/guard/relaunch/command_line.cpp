#include "guard/relaunch/command_line.hpp"

#include <algorithm>

#include "base/core/text.hpp"
#include "node/process/launchers.hpp"

namespace jobwarden {
namespace {

constexpr std::string_view kPlaceholder = "{checkpoint}";

bool is_option(std::string_view word) {
  return word.size() > 1 && word.starts_with('-') && !parse_number<double>(word);
}

/// Gives every use of the option this value. False if the command has none.
bool replace_option(Arguments& command, std::size_t from, const std::string& name,
                    const std::optional<std::string>& value) {
  bool found = false;
  for (std::size_t at = from; at < command.size(); ++at) {
    if (command[at].starts_with(name + "=")) {
      command[at] = value ? fmt::format("{}={}", name, *value) : name;
    } else if (command[at] != name) {
      continue;
    } else if (value && at + 1 < command.size() && !is_option(command[at + 1])) {
      command[++at] = *value;
    } else if (value) {
      command.insert(command.begin() + static_cast<std::ptrdiff_t>(++at), *value);
    }
    found = true;
  }
  return found;
}

}  // namespace

std::optional<ShellScript> find_shell_script(const Arguments& command) {
  // The shell may follow a launcher, as in `srun bash -c ...`, but not be an option's value.
  std::size_t at = 0;
  while (at < command.size() && !is_shell(command[at])) ++at;
  bool inline_text = false;
  const bool leads = at == 0;
  for (++at; at < command.size(); ++at) {
    const std::string& word = command[at];
    if (!word.starts_with('-')) {
      return leads || inline_text ? std::optional(ShellScript{at, inline_text}) : std::nullopt;
    }
    if (word.starts_with("--")) continue;
    inline_text = inline_text || word.find('c') != std::string::npos;
    if (word.ends_with('o')) ++at;
  }
  return std::nullopt;
}

Arguments with_arguments(Arguments command, const Arguments& extra) {
  const auto script = find_shell_script(command);
  // The first word after `sh -c TEXT` becomes $0, and would be missing from "$@".
  if (!extra.empty() && script && script->inline_text && script->position + 1 == command.size()) {
    command.emplace_back("sh");
  }
  const std::size_t from = script ? script->position + 1 : 1;
  for (std::size_t at = 0; at < extra.size(); ++at) {
    const auto first = extra.begin() + static_cast<std::ptrdiff_t>(at);
    const auto equals = first->find('=');
    std::optional<std::string> value;
    if (equals != std::string::npos) {
      value = first->substr(equals + 1);
    } else if (is_option(*first) && at + 1 < extra.size() && !is_option(extra[at + 1])) {
      value = extra[++at];
    }
    // Without a dash, "key=value" is an option too, as Hydra has it.
    const bool named = is_option(*first) || equals != std::string::npos;
    if (!named || !replace_option(command, from, first->substr(0, equals), value)) {
      command.insert(command.end(), first, extra.begin() + static_cast<std::ptrdiff_t>(at + 1));
    }
  }
  return command;
}

bool has_checkpoint_placeholder(const Arguments& arguments) {
  return std::ranges::any_of(arguments, [](const std::string& word) {
    return word.find(kPlaceholder) != std::string::npos;
  });
}

Arguments with_checkpoint(Arguments arguments, const std::optional<std::string>& checkpoint) {
  if (!checkpoint) return {};
  for (std::string& word : arguments) {
    for (auto at = word.find(kPlaceholder); at != std::string::npos;
         at = word.find(kPlaceholder, at + checkpoint->size())) {
      word.replace(at, kPlaceholder.size(), *checkpoint);
    }
  }
  return arguments;
}

std::optional<std::string> value_of_option(const Arguments& command, const Arguments& names) {
  for (std::size_t at = 0; at < command.size() && !names.empty(); ++at) {
    if (command[at].starts_with(names[0] + "=")) return command[at].substr(names[0].size() + 1);
    if (command[at] == names[0] && at + 1 < command.size()) return command[at + 1];
  }
  return std::nullopt;
}

Arguments option_names(const Arguments& arguments) {
  Arguments names;
  for (const std::string& word : arguments) {
    const auto equals = word.find('=');
    if (is_option(word) || equals != std::string::npos) names.push_back(word.substr(0, equals));
  }
  return names;
}

}  // namespace jobwarden
