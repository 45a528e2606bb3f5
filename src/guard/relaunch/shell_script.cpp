#include "guard/relaunch/shell_script.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <utility>

#include "base/core/text.hpp"

namespace jobwarden {
namespace {

using WordKind = ShellWord::Kind;

constexpr auto kKeywords = std::to_array<std::string_view>(
    {"if", "then", "else", "elif", "while", "until", "do", "done", "!", "{", "}"});

bool is_one_of(char letter, std::string_view letters) {
  return letters.find(letter) != std::string_view::npos;
}

bool stands_for_all_arguments(std::string_view text) {
  constexpr auto kSpellings =
      std::to_array<std::string_view>({"$@", "${@}", "$argv", "$argv:q", "${1+\"$@\"}"});
  const bool is_slice = text.starts_with("${@:") && text.ends_with('}') &&
                        parse_number<unsigned>(text.substr(4, text.size() - 5));
  return is_slice || std::ranges::count(kSpellings, text) > 0;
}

/// Splits a script into lists of words. A keyword, and the head of a function, is a list by itself.
class ScriptSplitter {
 public:
  explicit ScriptSplitter(std::string_view text) : rest_(text) {}

  std::vector<ShellCommand> split() && {
    while (!rest_.empty()) {
      const char next = rest_.front();
      if (is_one_of(next, " \t\r") || rest_.starts_with("\\\n")) {
        take(next == '\\' ? 2 : 1);
      } else if (next == '#') {
        take(rest_.find('\n'));
      } else if (rest_.starts_with("[[") || rest_.starts_with("((")) {
        take(rest_.find(next == '[' ? "]]" : "))"));
        take(2);
      } else if (is_one_of(next, "<>") || rest_.starts_with("&>")) {
        skip_redirection();
      } else if (is_one_of(next, "\n;&|()")) {
        take_separator();
      } else {
        add(take_word());
      }
    }
    std::erase_if(lists_, [](const ShellCommand& list) {
      return list.words.empty() && list.overwrites.empty();
    });
    return std::move(lists_);
  }

 private:
  std::string_view take(std::size_t count) {
    const auto taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  void add(ShellWord word) {
    const bool is_descriptor =
        !rest_.empty() && is_one_of(rest_.front(), "<>") && parse_number<unsigned>(word.text);
    if (is_descriptor) return;
    const bool is_keyword =
        lists_.back().words.empty() && std::ranges::count(kKeywords, word.text) > 0;
    if (word.text == "{" && !lists_.back().words.empty() &&
        lists_.back().words.front().text == "function") {
      lists_.emplace_back().words.push_back(std::move(word));
      lists_.emplace_back();
      return;
    }
    lists_.back().words.push_back(std::move(word));
    if (is_keyword) lists_.emplace_back();
  }

  void drop_patterns() {
    while (lists_.size() > 1 && lists_.back().follows_pipe) lists_.pop_back();
    lists_.back() = {};
  }

  void take_separator() {
    if (rest_.starts_with("()") && lists_.back().words.size() == 1)
      lists_.back().words.insert(lists_.back().words.begin(), {WordKind::literal, "function"});
    // What a bracket closes without having opened is a pattern of `case`.
    if (rest_.starts_with(')') && open_brackets_ == 0) drop_patterns();
    if (rest_.starts_with('(')) ++open_brackets_;
    if (rest_.starts_with(')') && open_brackets_ > 0) --open_brackets_;
    const auto separator = take(rest_.starts_with("||") || rest_.starts_with("|&") ? 2 : 1);
    const bool goes_on =
        separator == "\n" && lists_.back().words.empty() && lists_.back().follows_pipe;
    lists_.emplace_back().follows_pipe = separator == "|" || separator == "|&" || goes_on;
    if (separator != "\n") return;
    while (!here_document_end_.empty() && !rest_.empty()) {
      if (trim(take(std::min(rest_.find('\n'), rest_.size() - 1) + 1)) == here_document_end_) break;
    }
    here_document_end_.clear();
  }

  void skip_redirection() {
    const auto mark = take(rest_.find_first_not_of("<>&|-"));
    take(rest_.find_first_not_of(" \t"));
    const ShellWord target = take_word();
    if (mark == "<<" || mark == "<<-") here_document_end_ = target.text;
    if (target.text.starts_with("/dev/")) return;
    if (mark == ">" || mark == "&>" || mark == ">|") lists_.back().overwrites = target.text;
    if (mark.ends_with(">>")) lists_.back().appends_to = target.text;
  }

  ShellWord take_word() {
    ShellWord word;
    bool quoted = false;
    bool was_quoted = false;
    while (!rest_.empty() && (quoted || !is_one_of(rest_.front(), " \t\r\n;&|()<>"))) {
      if (rest_.front() == '"') {
        take(1);
        quoted = !quoted;
        was_quoted = true;
      } else {
        take_part_of(word, quoted);
      }
    }
    const bool all = stands_for_all_arguments(word.text) || (word.text == "$*" && !was_quoted);
    if (all && word.kind == WordKind::expanded) word.kind = WordKind::all_arguments;
    return word;
  }

  void take_part_of(ShellWord& word, bool quoted) {
    const char next = rest_.front();
    if (next == '\\') {
      const auto escaped = take(2).substr(1);
      if (escaped != "\n") word.text += escaped;
    } else if (next == '\'' && !quoted) {
      take(1);
      word.text += take(rest_.find('\''));
      take(1);
    } else {
      if (is_one_of(next, quoted ? "$`" : "$`*?~")) word.kind = WordKind::expanded;
      const auto part = take(length_of_next_part());
      word.text += part;
      const std::size_t mark = part.starts_with('`') ? 1 : 2;
      if (part.size() > mark && (mark == 1 || part.starts_with("$(")) && !part.starts_with("$(("))
        word.substitutions.emplace_back(part.substr(mark, part.size() - mark - 1));
    }
  }

  std::size_t length_of_next_part() const {
    if (rest_.starts_with('`')) return std::min(rest_.find('`', 1), rest_.size()) + 1;
    if (!rest_.starts_with("$(") && !rest_.starts_with("${") && !rest_.starts_with("=(")) return 1;
    int depth = 0;
    for (std::size_t at = 1; at < rest_.size(); ++at) {
      if (is_one_of(rest_[at], "({")) ++depth;
      if (is_one_of(rest_[at], ")}") && --depth == 0) return at + 1;
    }
    return rest_.size();
  }

  std::string_view rest_;
  std::vector<ShellCommand> lists_{1};
  std::string here_document_end_;
  int open_brackets_ = 0;
};

bool has_all_arguments(const ShellCommand& list) {
  return std::ranges::count(list.words, WordKind::all_arguments, &ShellWord::kind) > 0;
}

std::string word_of(const ShellCommand& list, std::size_t at) {
  return at < list.words.size() ? list.words[at].text : "";
}

/// For each function, whether every call gives it "$@".
std::map<std::string, bool> functions_in(const std::vector<ShellCommand>& lists) {
  std::map<std::string, bool> functions;
  for (const ShellCommand& list : lists) {
    if (word_of(list, 0) == "function") functions[word_of(list, 1)] = true;
  }
  for (const ShellCommand& list : lists) {
    const auto called = functions.find(word_of(list, 0));
    if (called != functions.end() && !has_all_arguments(list)) called->second = false;
  }
  return functions;
}

struct ShellBlock {
  bool has_arguments = true;
  bool in_function = false;
};

/// A function's body counts as in a loop if any call of a function is.
void spread_loops(std::vector<ShellCommand>& commands) {
  const bool loop_calls = std::ranges::any_of(
      commands, [](const ShellCommand& line) { return line.in_loop && line.calls_function; });
  for (ShellCommand& line : commands)
    line.in_loop = line.in_loop || (line.in_function && loop_calls);
}

}  // namespace

std::vector<ShellCommand> commands_of(std::string_view script) {
  auto lists = ScriptSplitter(script).split();
  auto functions = functions_in(lists);
  std::vector<ShellCommand> commands;
  std::vector<ShellBlock> blocks(1);
  ShellBlock next_block = blocks.back();
  bool arguments_replaced = false;
  int loops = 0;
  std::string before;
  for (ShellCommand& list : lists) {
    const std::string first = word_of(list, 0);
    list.follows_block = list.follows_pipe && (before == "}" || before == "done" || before == "fi");
    before = first;
    if (first == "function") {
      next_block = {functions[word_of(list, 1)], true};
    } else if (first == "{") {
      blocks.push_back(next_block);
    } else if (first == "}" && blocks.size() > 1) {
      blocks.pop_back();
      next_block = blocks.back();
    } else if (first == "do" || first == "done") {
      loops += first == "do" ? 1 : -1;
    } else if ((first == "shift" && loops > 0) || (first == "set" && word_of(list, 1) == "--")) {
      // A loop that parses the arguments would use up ours, or refuse them.
      arguments_replaced = true;
    } else {
      list.passes_arguments =
          has_all_arguments(list) && blocks.back().has_arguments && !arguments_replaced;
      list.in_loop = loops > 0;
      list.in_function = blocks.back().in_function;
      list.calls_function = functions.contains(first);
      commands.push_back(std::move(list));
    }
  }
  spread_loops(commands);
  return commands;
}

}  // namespace jobwarden
