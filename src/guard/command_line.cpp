#include "guard/command_line.hpp"

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "os/files.hpp"
#include "process/trainers.hpp"

namespace jobwarden {
namespace {

constexpr std::string_view kPlaceholder = "{checkpoint}";

bool is_option(std::string_view word) {
  return word.size() > 1 && word.starts_with('-') && !parse_number<double>(word);
}

bool names_shell(std::string_view path) { return is_shell(Path(path).filename().native()); }

/// The position of a shell's script: its text after -c, or its file.
struct ShellScript {
  std::size_t position = 0;
  bool inline_text = false;
};

std::optional<ShellScript> find_shell_script(const Arguments& command) {
  // The shell may follow a launcher, as in `srun bash -c ...`, but not be an option's value.
  std::size_t at = 0;
  while (at < command.size() && !names_shell(command[at])) ++at;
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

std::string start_of(const Path& script) {
  return read_start_of_file(script, std::size_t{1} << 18U);
}

int count_in(const Environment& environment, const std::string& name) {
  const auto found = environment.find(name);
  return found == environment.end() ? 0 : parse_number<int>(found->second).value_or(0);
}

}  // namespace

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

bool ignores_arguments(const Arguments& command) {
  std::string text;
  if (const auto script = find_shell_script(command)) {
    text = script->inline_text ? command[script->position] : start_of(command[script->position]);
  } else if (command.front().find('/') != std::string::npos) {
    text = start_of(command.front());
    const auto first_line = words(std::string_view(text).substr(0, text.find('\n')));
    if (!text.starts_with("#!") || std::ranges::none_of(first_line, names_shell)) return false;
  }
  constexpr auto kUses =
      std::to_array<std::string_view>({"$@", "$*", "\"$1\"", "\"$2\"", "shift", "${@", "${*", "${1",
                                       "${2", "getopts", "$argv", "JOBWARDEN_ATTEMPT"});
  return !text.empty() &&
         std::ranges::none_of(kUses, [&](auto use) { return text.find(use) != std::string::npos; });
}

bool spans_nodes(const Arguments& command, const Environment& environment) {
  for (std::size_t at = 0; at < command.size(); ++at) {
    const auto sides = split(command[at], '=');
    if (sides.front() != "--nnodes" && sides.front() != "--num_machines") continue;
    const std::string_view range =
        sides.size() == 1 && at + 1 < command.size() ? command[at + 1] : sides.back();
    // torchrun takes "1:4" for an elastic job.
    if (const auto most = parse_number<int>(split(range, ':').back())) return *most > 1;
  }
  const int local_ranks = count_in(environment, "LOCAL_WORLD_SIZE");
  if (local_ranks > 0) return count_in(environment, "WORLD_SIZE") > local_ranks;
  for (const char* name : {"SLURM_STEP_NUM_NODES", "SLURM_JOB_NUM_NODES", "SLURM_NNODES",
                           "OMPI_MCA_orte_num_nodes", "PBS_NUM_NODES"}) {
    if (const int nodes = count_in(environment, name); nodes > 0) return nodes > 1;
  }
  return false;
}

}  // namespace jobwarden
