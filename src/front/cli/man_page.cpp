#include "front/cli/man_page.hpp"

#include "front/cli/command_table.hpp"

namespace jobwarden {
namespace {

constexpr std::string_view kManPage =
#include "front/cli/jobwarden.1.inc"
    ;

/// So that an example can be pasted into a shell.
std::string roff(std::string_view text) {
  std::string escaped = text.starts_with('.') ? R"(\&)" : "";
  for (const char letter : text) {
    switch (letter) {
      case '-':
        escaped += R"(\-)";
        break;
      case '\'':
        escaped += R"(\(aq)";
        break;
      case '~':
        escaped += R"(\(ti)";
        break;
      case '\\':
        escaped += R"(\e)";
        break;
      default:
        escaped += letter;
    }
  }
  return escaped;
}

std::string man_section(const Command& command) {
  std::string text = fmt::format(".SS jobwarden {} [options]", command.name);
  if (command.function == run_command) text += roff(" --");
  if (command.operand != nullptr)
    text += fmt::format(" {}{}", command.operand, command.most_operands == 1 ? "" : "...");
  text += fmt::format("\n{}. For example:\n.IP\n.EX\njobwarden {}\n.EE\n",
                      roff(command.description), roff(command.example));
  if (command.operand != nullptr)
    text += fmt::format(".TP\n.I {}\n{}\n", command.operand, roff(command.operand_help));
  for (const Option& option : options_of(command)) {
    text += fmt::format(".TP\n\\fB\\-\\-{}\\fR{}\n{}\n", roff(option.name),
                        option.value.empty() ? "" : fmt::format(R"( \fI{}\fR)", option.value),
                        roff(option.help));
  }
  return text;
}

}  // namespace

std::string man_page(std::string_view version) {
  std::string sections;
  for (const Command& command : all_commands()) sections += man_section(command);
  sections.pop_back();
  return fmt::format(kManPage, fmt::arg("version", version), fmt::arg("commands", sections));
}

}  // namespace jobwarden
