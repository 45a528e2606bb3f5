#include "base/os/sysroot.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <memory>

namespace jobwarden {

Sysroot::Sysroot(Path path)
    : path_(std::move(path)), folder_(::open(path_.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)) {}

bool Sysroot::has(const std::string& name) const {
  return ::faccessat(folder_.get(), name.c_str(), F_OK, 0) == 0;
}

std::vector<std::string> Sysroot::list(const std::string& folder) const {
  std::vector<std::string> names;
  if (!has(folder)) return names;
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(
      ::opendir((path_.native() + "/" + folder).c_str()), ::closedir);
  while (const dirent* entry = listing ? ::readdir(listing.get()) : nullptr) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace jobwarden
