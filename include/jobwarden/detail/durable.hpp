#pragma once

// Writing files so that a kill or a power cut leaves the old state or the new one.

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <stdexcept>

#include "job_environment.hpp"

namespace jobwarden::checkpoint_detail {

inline void sync(const fs::path& path) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const int error = descriptor >= 0 && ::fsync(descriptor) == 0 ? 0 : errno;
  if (descriptor >= 0) ::close(descriptor);
  // Some network and FUSE file systems cannot sync a folder.
  if (error != 0 && error != EINVAL && error != ENOTSUP) {
    throw fs::filesystem_error("cannot sync", path, {error, std::generic_category()});
  }
}

/// A name that neither this header nor the supervisor takes for a checkpoint.
inline fs::path hidden_twin(const fs::path& path) {
  return path.parent_path() / std::string(".").append(path.filename().string()).append(".tmp");
}

inline void write_text(const fs::path& target, const std::string& text) {
  fs::create_directories(target.parent_path());
  if (!(std::ofstream(hidden_twin(target)) << text << std::flush))
    throw std::runtime_error("cannot write " + target.string());
  sync(hidden_twin(target));
  fs::rename(hidden_twin(target), target);
  sync(target.parent_path());
}

}  // namespace jobwarden::checkpoint_detail
