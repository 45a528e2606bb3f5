#pragma once

#include <string>
#include <vector>

#include "os/descriptor.hpp"
#include "os/files.hpp"

namespace jobwarden {

/// A file of /proc that is read again and again. Opening it is most of the work, so it stays open.
class KeptFile {
 public:
  explicit KeptFile(Path path) : path_(std::move(path)) {}

  const Path& path() const { return path_; }

  /// Valid until the next call.
  Result<std::string_view> read();

 private:
  Path path_;
  Descriptor kept_;
  std::string room_;
};

/// The folder that has a node's proc/ and sys/. A sample looks for many files that are not there,
/// and building a Path for each would cost as much as looking.
class Sysroot {
 public:
  explicit Sysroot(Path path);

  const Path& path() const { return path_; }

  bool has(const std::string& name) const;
  /// The names in a folder, in order; none if it cannot be read.
  std::vector<std::string> list(const std::string& folder) const;

  /// As the functions of files.hpp.
  Result<std::string> read_file(const std::string& name) const;
  std::string read_value(const std::string& name) const;
  Result<std::uint64_t> read_count(const std::string& name) const;

 private:
  Path path_;
  Descriptor folder_;
};

}  // namespace jobwarden
