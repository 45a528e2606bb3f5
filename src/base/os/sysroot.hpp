#pragma once

#include <string>
#include <vector>

#include "base/os/descriptor.hpp"
#include "base/os/files.hpp"

namespace jobwarden {

/// The folder that has a node's proc/ and sys/. A sample looks for many files that are not there,
/// and building a Path for each would cost as much as looking.
class Sysroot {
 public:
  explicit Sysroot(Path path);

  const Path& path() const { return path_; }

  bool has(const std::string& name) const;
  /// The names in a folder, in order; none if it cannot be read.
  std::vector<std::string> list(const std::string& folder) const;

  Result<std::string> read_file(const std::string& name) const { return file(name).text(); }
  std::string read_value(const std::string& name) const { return file(name).value(); }
  Result<std::uint64_t> read_count(const std::string& name) const { return file(name).count(); }

 private:
  FileInFolder file(const std::string& name) const { return {folder_.get(), path_, name}; }

  Path path_;
  Descriptor folder_;
};

}  // namespace jobwarden
