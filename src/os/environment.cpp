#include "os/environment.hpp"

#include <pwd.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <string_view>

namespace jobwarden {
namespace {

std::optional<std::string> account_field(char* passwd::* field) {
  passwd account{};
  passwd* found = nullptr;
  std::array<char, 16384> buffer{};
  ::getpwuid_r(::getuid(), &account, buffer.data(), buffer.size(), &found);
  if (found == nullptr) return std::nullopt;
  return account.*field;
}

}  // namespace

Environment current_environment() {
  Environment environment;
  for (char** at = environ; *at != nullptr; ++at) {
    const std::string_view pair(*at);
    const auto equals = pair.find('=');
    if (equals != std::string_view::npos) {
      environment.emplace(pair.substr(0, equals), pair.substr(equals + 1));
    }
  }
  return environment;
}

std::optional<std::string> variable(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

std::string short_host_name() {
  utsname system{};
  ::uname(&system);
  const std::string name(system.nodename);
  return name.substr(0, name.find('.'));
}

std::string user_name() {
  if (const auto name = account_field(&passwd::pw_name)) return *name;
  return variable("USER").value_or(std::to_string(::getuid()));
}

std::optional<std::string> home_folder() {
  if (auto home = variable("HOME")) return home;
  return account_field(&passwd::pw_dir);
}

}  // namespace jobwarden
