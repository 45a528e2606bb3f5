#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "base/os/files.hpp"

namespace jobwarden {

/// A list such as "0-3,8". Empty if it is not one.
std::set<int> parse_cpu_list(std::string_view list);

struct Topology {
  std::string vendor;
  int family = 0;
  int model = 0;
  std::map<int, int> socket_of;  ///< For each CPU that is online.
  std::set<int> job_cpus;        ///< Those that this process, and so the job, may run on.
};

Topology read_topology(const Path& sysroot);

}  // namespace jobwarden
