#include "base/os/environment.hpp"

#include <pwd.h>
#include <sched.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string_view>

namespace jobwarden {
namespace {

template <class Key>
std::optional<Account> look_up(int (*function)(Key, passwd*, char*, std::size_t, passwd**),
                               Key key) {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 16384> buffer{};
  function(key, &entry, buffer.data(), buffer.size(), &found);
  if (found == nullptr) return std::nullopt;
  return Account{entry.pw_name, entry.pw_uid, entry.pw_gid, entry.pw_dir};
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

std::size_t useful_threads() {
  constexpr int kMost = 8;
  cpu_set_t allowed;
  // It fails where there are more CPUs than the set holds.
  if (::sched_getaffinity(0, sizeof allowed, &allowed) != 0) return kMost;
  return std::clamp(CPU_COUNT(&allowed), 1, kMost);
}

std::string user_name() {
  if (const auto account = find_account(::getuid())) return account->name;
  return variable("USER").value_or(std::to_string(::getuid()));
}

std::optional<std::string> home_folder() {
  if (auto home = variable("HOME")) return home;
  const auto account = find_account(::getuid());
  return account ? std::optional(account->home) : std::nullopt;
}

std::optional<Account> find_account(uid_t user) { return look_up(::getpwuid_r, user); }

std::optional<Account> find_account(const std::string& name) {
  return look_up(::getpwnam_r, name.c_str());
}

}  // namespace jobwarden
