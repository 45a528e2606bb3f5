#include "front/cli/program.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>

#include "base/core/text.hpp"
#include "front/cli/command_table.hpp"
#include "front/cli/completions.hpp"
#include "front/cli/man_page.hpp"
#include "front/cli/output.hpp"
#include "storage/store/store_location.hpp"

namespace jobwarden {
namespace {

constexpr int kExitFailure = 1;
constexpr int kExitUsage = 125;

constexpr const char* kVersion = "jobwarden " JOBWARDEN_VERSION;

/// Not a footer, which newer CLI11s fold: the example has to stay one line.
class HelpFormatter : public CLI::Formatter {
 public:
  std::string make_help(const CLI::App* app, std::string name,
                        CLI::AppFormatMode mode) const override {
    std::string text = CLI::Formatter::make_help(app, std::move(name), mode);
    if (mode == CLI::AppFormatMode::Sub) return text;
    return fmt::format("{}\n\nExample: jobwarden {}\n", trim(text), example_for(app->get_name()));
  }

 private:
  static const char* example_for(std::string_view word) {
    for (const Command& command : all_commands()) {
      if (std::ranges::count(words(command.name), word) > 0) return command.example;
    }
    return all_commands().front().example;
  }
};

CLI::App& parent_of(CLI::App& app, const Command& command) {
  const CommandGroup* group = group_of(command);
  if (group == nullptr) return app;
  const auto declared =
      app.get_subcommands([&](const CLI::App* other) { return other->get_name() == group->name; });
  if (!declared.empty()) return *declared.front();
  return *app.add_subcommand(group->name, group->description)->require_subcommand(0, 1);
}

const CLI::App* declare(CLI::App& app, const Command& command, Operands& operands) {
  CLI::App* parser =
      parent_of(app, command)
          .add_subcommand(std::string(words(command.name).back()), command.description);
  parser->allow_extras();
  if (command.operand != nullptr) {
    parser->add_option(command.operand, operands, command.operand_help)->type_name("");
  }
  // So that a forgotten "--" is reported, not the job's own options.
  if (command.function == run_command) parser->positionals_at_end();
  for (const Option& option : options_of(command)) {
    const std::string flag = fmt::format("--{}", option.name);
    const std::string help(option.help);
    CLI::Option* declared =
        option.value.empty() ? parser->add_flag(flag, help)
                             : parser->add_option(flag, help)->type_name(std::string(option.value));
    declared->group(std::string(option.group))
        ->multi_option_policy(option.is_repeated() ? CLI::MultiOptionPolicy::TakeAll
                                                   : CLI::MultiOptionPolicy::TakeLast);
  }
  return parser;
}

SettingsByName flags_of(const CLI::App& parser) {
  SettingsByName flags;
  for (const Option& option : kOptions) {
    const std::string flag = fmt::format("--{}", option.name);
    const CLI::Option* given = parser.get_option_no_throw(flag);
    if (given != nullptr && given->count() > 0) {
      flags[std::string(option.name)] = {
          option.is_repeated() ? join(given->results(), "\n") : given->results().back(), flag};
    }
  }
  return flags;
}

void refuse_unknown_options(const Command& command, const CLI::App& parser) {
  for (const std::string& extra : parser.remaining(true)) {
    if (!extra.starts_with("--"))
      throw Failure("{} does not take {}", command.name, excerpt(extra));
    const Option& nearest = nearest_option(split(extra, '=').front().substr(2));
    throw Failure(
        "{} has no option {}; {}", command.name, excerpt(extra),
        takes(command, nearest) ? fmt::format("the nearest is --{}", nearest.name) : "see --help");
  }
}

void check_operands(const Command& command, const Operands& operands) {
  if (command.operand != nullptr && operands.empty() && command.least_operands == 1) {
    throw Failure("{} needs a {}, as in: jobwarden {}", command.name, command.operand,
                  command.example);
  }
  if (std::ssize(operands) < command.least_operands && command.operand != nullptr) {
    throw Failure("{} needs {} {}s, as in: jobwarden {}", command.name, command.least_operands,
                  command.operand, command.example);
  }
  if (command.most_operands >= 0 && std::ssize(operands) > command.most_operands) {
    throw Failure("{} does not take {}", command.name, excerpt(operands.back()));
  }
}

void refuse_overwriting(const Settings& settings, Operands precious) {
  if (const auto store = StoreLocation::resolve(settings.text("store")))
    precious.push_back(store->database().file());
  for (const OptionName option : {OptionName("json"), OptionName("csv"), OptionName("html")}) {
    const std::string output = settings.text(option).value_or("-");
    for (const auto& path : precious) {
      std::error_code ignored;
      if (output != "-" && std::filesystem::is_regular_file(path, ignored) &&
          std::filesystem::equivalent(output, path, ignored)) {
        throw Failure("--{} would overwrite {}", option.text, path);
      }
    }
  }
}

int execute(const Command& command, const CLI::App& parser, const Operands& operands) {
  try {
    const Settings settings(flags_of(parser));
    refuse_overwriting(settings, command.function == run_command ? Operands() : operands);
    // A mistyped zone is told before the work, not when its result is to be shown.
    if (command.function != run_command) settings.zone();
    return command.function(settings, operands);
  } catch (const std::exception& error) {
    const bool is_memory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
    print_error(notice(is_memory ? "there is not enough memory for this" : error.what()));
    // Any other code from `run` could be mistaken for the job's.
    return command.function == run_command ? kExitUsage : kExitFailure;
  }
}

std::string generated(std::string_view what) {
  if (what == "man") return man_page(kVersion);
  if (what == "bash") return bash_completions();
  if (what == "zsh") return zsh_completions();
  if (what == "fish") return fish_completions();
  throw Failure("--generate takes bash, zsh, fish or man, not {}", excerpt(what));
}

/// CLI11 would take an empty "--name=" as a flag that still wants its value.
std::vector<std::string> in_parsing_order(const std::vector<std::string>& arguments) {
  std::vector<std::string> ordered;
  for (const auto& argument : arguments) {
    const bool empty_value =
        argument.starts_with("--") && argument.find('=') + 1 == argument.size();
    ordered.push_back(empty_value ? argument.substr(0, argument.size() - 1) : argument);
    if (empty_value) ordered.emplace_back();
  }
  std::ranges::reverse(ordered);
  return ordered;
}

}  // namespace

int run_program(std::vector<std::string> arguments) {
  // These never pass through the parser, which would unpack "[a,b]".
  const auto separator = std::ranges::find(arguments, "--");
  const Operands verbatim(separator == arguments.end() ? separator : separator + 1,
                          arguments.end());
  arguments.erase(separator, arguments.end());

  CLI::App app(kSummary, "jobwarden");
  app.set_version_flag("--version", kVersion);
  const CLI::Option* generate =
      app.add_option("--generate", "Print completions for bash, zsh or fish; or man, the man page")
          ->type_name("WHAT");
  app.formatter(std::make_shared<HelpFormatter>());
  app.get_formatter()->column_width(33);
  app.require_subcommand(0, 1);
  app.allow_extras();
  Operands operands;
  std::map<const Command*, const CLI::App*> parsers;
  for (const Command& command : all_commands()) parsers[&command] = declare(app, command, operands);

  try {
    app.parse(in_parsing_order(arguments));
    if (generate->count() > 0) {
      if (!app.get_subcommands().empty() || !app.remaining().empty())
        throw Failure("--generate stands alone");
      or_throw(write_output("-", generated(generate->results().back())));
      return 0;
    }
    for (const Command& command : all_commands()) {
      const CLI::App& parser = *parsers[&command];
      if (!parser.parsed()) continue;
      refuse_unknown_options(command, parser);
      if (!app.remaining().empty() || !parser.get_parent()->remaining().empty())
        throw Failure("options go after the command's name, {}", command.name);
      if (command.function == run_command && !operands.empty()) {
        throw Failure("put -- between the options and the command, before {}",
                      excerpt(operands.front()));
      }
      operands.insert(operands.end(), verbatim.begin(), verbatim.end());
      check_operands(command, operands);
      return execute(command, parser, operands);
    }
    for (const CLI::App* group : app.get_subcommands())
      throw Failure("{0} needs one of its commands; see jobwarden {0} --help", group->get_name());
    if (!arguments.empty())
      throw Failure("{} is not a command; see --help", excerpt(arguments.front()));
    print_error(app.help());
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const std::exception& error) {
    print_error(notice(error.what()));
  }
  return kExitUsage;
}

}  // namespace jobwarden
