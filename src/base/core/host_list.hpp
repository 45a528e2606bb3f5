#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/core/result.hpp"

namespace jobwarden {

/// Expands a Slurm host list such as "a,b[001,003],r[1-2]n[10-20]".
Result<std::vector<std::string>> expand_host_list(std::string_view list);

/// The size of that, without the work.
Result<std::size_t> count_hosts(std::string_view list);

}  // namespace jobwarden
