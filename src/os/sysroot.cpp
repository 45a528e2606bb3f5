#include "os/sysroot.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <memory>

#include "core/text.hpp"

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

Result<std::string> Sysroot::read_file(const std::string& name) const {
  const Descriptor file(::openat(folder_.get(), name.c_str(), O_RDONLY | O_CLOEXEC));
  auto bytes = file ? read_all(file.get()) : tl::unexpected(error_text());
  if (!bytes) return because("cannot read {}: {}", (path_ / name).native(), bytes.error());
  return bytes;
}

std::string Sysroot::read_value(const std::string& name) const {
  return std::string(trim(read_file(name).value_or("")));
}

Result<std::uint64_t> Sysroot::read_count(const std::string& name) const {
  return read_file(name).and_then([&](const std::string& text) -> Result<std::uint64_t> {
    if (const auto count = parse_number<std::uint64_t>(trim(text))) return *count;
    return because("{} holds {}", (path_ / name).native(), excerpt(trim(text)));
  });
}

}  // namespace jobwarden
