#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>

namespace jobwarden {

using Environment = std::map<std::string, std::string>;

Environment current_environment();

/// Nothing if the variable is unset or empty.
std::optional<std::string> variable(const std::string& name);

/// Without its domain.
std::string short_host_name();

/// How many CPUs this process may run on, but no more than our work can keep busy.
std::size_t useful_threads();

std::string user_name();
std::optional<std::string> home_folder();

struct Account {
  std::string name;
  uid_t user = 0;
  gid_t group = 0;
  std::string home;
};

std::optional<Account> find_account(uid_t user);
std::optional<Account> find_account(const std::string& name);

}  // namespace jobwarden
