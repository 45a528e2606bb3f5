#include "cli/program.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>

#include "cli/commands.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "core/text.hpp"
#include "os/time_zone.hpp"
#include "store/store_location.hpp"

namespace jobwarden {
namespace {

constexpr int kExitFailure = 1;
constexpr int kExitUsage = 125;

struct Command {
  const char* name;
  int (*function)(const Settings&, const Operands&);
  const char* operand;  // Null for none.
  int most_operands;    // -1 for any number.
  const char* operand_help;
  const char* description;
  const char* example;
};

constexpr auto kCommands = std::to_array<Command>({
    {"run", run_command, "COMMAND", -1, "The job and its arguments, after --",
     "Run a job under the thermal guard, measure it and report",
     "run --pause-threshold-c 85 -- python train.py"},
    {"aggregate", aggregate_command, "PATH", -1, "Files, archive folders, or - for standard input",
     "Report on recorded samples from files, storing nothing",
     "aggregate samples.csv --nodes 'n[1-4]' --json -"},
    {"import", import_command, "PATH", -1, "Files, archive folders, or - for standard input",
     "The same, and store the result", "import samples.csv --job-id 4711"},
    {"report", report_command, "JOB", 1, "The job's id, or last for the newest",
     "Show a stored job", "report last --html job.html"},
    {"jobs", jobs_command, nullptr, 0, "", "List the stored jobs, newest first",
     "jobs --where 'gpu_utilization<30' --sort kwh --limit 10"},
    {"usage", usage_command, nullptr, 0, "", "Total node-hours, GPU-hours, energy and efficiency",
     "usage --by project --start 2026-01-01"},
    {"compare", compare_command, "JOB", 2, "Two jobs' ids, or last for the newest",
     "Show what changed between two stored jobs", "compare 4711 last"},
    {"doctor", doctor_command, nullptr, 0, "",
     "Say what can be read on this node, and how to fix what cannot", "doctor --self-test"},
    {"agent", agent_command, nullptr, 0, "", "Sample this node and ship the samples to the store",
     "agent --store postgresql://db/jobwarden"},
    {"worker", worker_command, nullptr, 0, "",
     "Aggregate the cluster's ended jobs and publish them",
     "worker --store postgresql://db/jobwarden --publish-dir /shared/jobwarden"},
    {"job start", job_start_command, nullptr, 0, "", "Note that a job starts: for a prolog",
     "job start --job-id 4711 --user ada --nodes 'n[1-4]'"},
    {"job end", job_end_command, nullptr, 0, "", "Note that a job has ended: for an epilog",
     "job end --job-id 4711 --exit-code 0"},
    {"job backfill", job_backfill_command, "PATH", -1, "Files, or - for standard input",
     "Add and correct jobs from sacct output or PBS accounting logs", "job backfill sacct.txt"},
    {"job recompute", job_recompute_command, "JOB", -1, "The jobs' ids",
     "Have the workers aggregate a job's samples again", "job recompute 4711"},
    {"db migrate", db_migrate_command, nullptr, 0, "", "Create or upgrade the store's schema",
     "db migrate --store postgresql://db/jobwarden"},
});

/// The first words of commands that have two, and what they are for.
constexpr auto kCommandGroups = std::to_array<std::pair<std::string_view, const char*>>({
    {"job", "Tell the cluster's store of jobs: start, end, backfill, recompute"},
    {"db", "Look after the store: migrate"},
});

bool takes(const Command& command, const Option& option) {
  std::string word = command.name;
  std::ranges::replace(word, ' ', '-');
  return std::ranges::count(words(option.commands), word) > 0;
}

CLI::App& parent_of(CLI::App& app, const Command& command) {
  const std::string first(words(command.name).front());
  const auto* group =
      std::ranges::find(kCommandGroups, first, &decltype(kCommandGroups)::value_type::first);
  if (group == kCommandGroups.end()) return app;
  const auto declared =
      app.get_subcommands([&](const CLI::App* other) { return other->get_name() == first; });
  if (!declared.empty()) return *declared.front();
  return *app.add_subcommand(first, group->second)
              ->footer(fmt::format("Example: jobwarden {}", command.example))
              ->require_subcommand(0, 1);
}

const CLI::App* declare(CLI::App& app, const Command& command, Operands& operands) {
  CLI::App* parser =
      parent_of(app, command)
          .add_subcommand(std::string(words(command.name).back()), command.description);
  parser->footer(fmt::format("Example: jobwarden {}", command.example));
  parser->allow_extras();
  if (command.operand != nullptr) {
    parser->add_option(command.operand, operands, command.operand_help)->type_name("");
  }
  // So that a forgotten "--" is reported, not the job's own options.
  if (command.function == run_command) parser->positionals_at_end();
  for (const Option& option : all_options()) {
    if (!takes(command, option)) continue;
    const std::string flag = fmt::format("--{}", option.name);
    const std::string help(option.help);
    CLI::Option* declared =
        option.value.empty() ? parser->add_flag(flag, help)
                             : parser->add_option(flag, help)->type_name(std::string(option.value));
    declared->group(std::string(option.group))
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  }
  return parser;
}

SettingsByName flags_of(const CLI::App& parser) {
  SettingsByName flags;
  for (const Option& option : all_options()) {
    const std::string flag = fmt::format("--{}", option.name);
    const CLI::Option* given = parser.get_option_no_throw(flag);
    if (given != nullptr && given->count() > 0) {
      flags[std::string(option.name)] = {given->results().back(), flag};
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
  if (command.operand != nullptr && operands.empty()) {
    throw Failure("{} needs a {}, as in: jobwarden {}", command.name, command.operand,
                  command.example);
  }
  if (command.most_operands >= 0 && std::ssize(operands) > command.most_operands) {
    throw Failure("{} does not take {}", command.name, excerpt(operands.back()));
  }
}

void refuse_overwriting(const Settings& settings, Operands precious) {
  if (const auto store = StoreLocation::resolve(settings.text("store")))
    precious.push_back(store->database().file());
  for (const char* option : {"json", "csv", "html"}) {
    const std::string output = settings.text(option).value_or("-");
    for (const auto& path : precious) {
      std::error_code ignored;
      if (output != "-" && std::filesystem::is_regular_file(path, ignored) &&
          std::filesystem::equivalent(output, path, ignored)) {
        throw Failure("--{} would overwrite {}", option, path);
      }
    }
  }
}

int execute(const Command& command, const CLI::App& parser, const Operands& operands) {
  try {
    const Settings settings(flags_of(parser));
    refuse_overwriting(settings, command.function == run_command ? Operands() : operands);
    if (command.function != run_command) settings.parsed("timezone", set_time_zone);
    return command.function(settings, operands);
  } catch (const std::exception& error) {
    print_error(notice(error.what()));
    // Any other code from `run` could be mistaken for the job's.
    return command.function == run_command ? kExitUsage : kExitFailure;
  }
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

  CLI::App app("Guards a job against GPU heat, and accounts for what it used.", "jobwarden");
  app.set_version_flag("--version", "jobwarden " JOBWARDEN_VERSION);
  app.footer(fmt::format("Example: jobwarden {}", kCommands.front().example));
  app.get_formatter()->column_width(33);
  app.require_subcommand(0, 1);
  app.allow_extras();
  Operands operands;
  std::map<const Command*, const CLI::App*> parsers;
  for (const Command& command : kCommands) parsers[&command] = declare(app, command, operands);

  try {
    app.parse(in_parsing_order(arguments));
    for (const Command& command : kCommands) {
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
