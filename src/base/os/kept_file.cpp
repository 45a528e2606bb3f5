#include "base/os/kept_file.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>

namespace jobwarden {
namespace {

bool is_in_procfs(const Descriptor& file) {
  struct statfs system{};
  return ::fstatfs(file.get(), &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

}  // namespace

Result<std::string_view> KeptFile::read() {
  constexpr std::size_t kUsualSize = 4096;
  const bool was_open = static_cast<bool>(kept_);
  Descriptor file =
      was_open ? std::move(kept_) : Descriptor(::open(path_.c_str(), O_RDONLY | O_CLOEXEC));
  // These files are made anew for a read at 0, and come whole if they fit.
  for (std::size_t size = std::max(room_.size(), kUsualSize); file; size *= 2) {
    room_.resize(size);
    const auto count = ::pread(file.get(), room_.data(), size, 0);
    if (count < 0) break;
    if (static_cast<std::size_t>(count) == size) continue;
    // Any other file may be replaced by a new one.
    if (was_open || is_in_procfs(file)) kept_ = std::move(file);
    return std::string_view(room_.data(), count);
  }
  return because("cannot read {}: {}", path_.native(), error_text());
}

}  // namespace jobwarden
