#pragma once

// What the supervisor tells a trainer through its environment.

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <optional>
#include <random>
#include <string>
#include <string_view>

namespace jobwarden::checkpoint_detail {

namespace fs = std::filesystem;

inline std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

inline std::optional<std::uint64_t> number(std::string_view text) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

inline bool is_relaunch() { return number(variable("JOBWARDEN_ATTEMPT")).value_or(0) > 0; }

inline bool began_with_a_resume() { return variable("JOBWARDEN_CHILD_RESUME") == "1"; }

inline bool is_requeued() {
  return !variable("SLURM_JOB_ID").empty() &&
         number(variable("SLURM_RESTART_COUNT")).value_or(0) > 0;
}

inline bool is_supervised() { return !variable("JOBWARDEN_CHILD_GRACE_SECONDS").empty(); }

inline void warn(const std::string& text) { std::cerr << "jobwarden: " + text + "\n"; }

/// The same for all attempts of one `jobwarden run`; otherwise random.
inline std::string run_id() {
  constexpr std::size_t kLength = 12;
  std::string id = variable("JOBWARDEN_CONTROL");
  std::erase_if(id, [](unsigned char letter) { return std::isalnum(letter) == 0; });
  if (!id.empty()) return id.substr(id.size() - std::min(id.size(), kLength));
  std::random_device random;
  while (id.size() < kLength) id += "0123456789abcdef"[random() % 16];
  return id;
}

}  // namespace jobwarden::checkpoint_detail
