#pragma once

// What tells one training from another, such as the folds of a sweep.

#include <atomic>
#include <fstream>
#include <sstream>
#include <utility>
#include <vector>

#include "control_socket.hpp"

namespace jobwarden::checkpoint_detail {

/// FNV-1a, as arguments can hold secrets.
inline std::string digest(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char letter : text) hash = (hash ^ static_cast<unsigned char>(letter)) * 0x100000001b3;
  std::string digits;
  for (; digits.size() < 12; hash >>= 4U) digits += "0123456789abcdef"[hash % 16];
  return digits;
}

inline std::string plain_name(std::string option) {
  option.erase(0, option.find_first_not_of('-'));
  std::replace(option.begin(), option.end(), '-', '_');
  return option;
}

/// Whether it says how a training is launched, and not what it computes.
inline bool is_of_the_launch(const std::string& name) {
  std::istringstream added(variable("JOBWARDEN_CHILD_OPTIONS"));
  for (std::string option; added >> option;) {
    if (plain_name(option) == name) return true;
  }
  return name.starts_with("resume") || name == "device";
}

/// A training that is only made longer is still the same one.
inline bool is_of_the_length(std::string_view name) {
  for (const std::string_view start : {"max_", "num_", "n_", "total_", "train_"}) {
    if (name.starts_with(start)) return is_of_the_length(name.substr(start.size()));
  }
  return name == "steps" || name == "epochs" || name == "iters" || name == "iterations";
}

/// The program's options and their values, in the order of their names. Other words have no name.
inline std::vector<std::pair<std::string, std::string>> own_options() {
  std::vector<std::pair<std::string, std::string>> found;
  std::ifstream words("/proc/self/cmdline");
  bool takes_value = false;
  for (std::string word; std::getline(words, word, '\0');) {
    if (found.empty()) word = fs::path(word).filename();
    const auto equals = std::min(word.find('='), word.size());
    const auto letter = std::min(word.find_first_not_of('-'), word.size());
    const bool is_option =
        letter > 0 && std::isalpha(static_cast<unsigned char>(word[letter])) != 0;
    if (takes_value && !is_option) {
      found.back().second = "=" + word;
    } else if (is_option || equals < word.size()) {
      found.emplace_back(plain_name(word.substr(0, equals)), word.substr(equals));
    } else {
      found.emplace_back("", word);
    }
    takes_value = is_option && equals == word.size();
  }
  std::stable_sort(found.begin(), found.end(),
                   [](const auto& one, const auto& other) { return one.first < other.first; });
  return found;
}

struct Identity {
  std::string arguments;
  std::string recipe;  ///< The arguments without those for the training's length.
  std::string place;   ///< How many such trainings came before it.
  bool is_first = true;
};

/// Of the training that now begins.
inline Identity identify() {
  std::string arguments;
  std::string recipe;
  for (const auto& [name, value] : own_options()) {
    if (is_of_the_launch(name)) continue;
    arguments.append(name).append(value).append("\n");
    if (!is_of_the_length(name)) recipe.append(name).append(value).append("\n");
  }
  static std::atomic<int> begun_here{0};
  int alike_before = begun_here++;
  int all_before = alike_before;
  // Only the supervisor knows of those in other processes.
  if (ControlSocket socket; is_supervised()) {
    socket.send("begin 0 " + digest(recipe));
    std::istringstream answer(socket.receive(true).value_or(""));
    if (std::string word; answer >> word) answer >> alike_before >> all_before;
  }
  return {digest(arguments), digest(recipe), std::to_string(alike_before), all_before == 0};
}

}  // namespace jobwarden::checkpoint_detail
