#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "base/core/result.hpp"

namespace jobwarden {

using Path = std::filesystem::path;

Result<std::string> read_file(const Path& path);

/// At most that many bytes; none if it is no plain file or cannot be read.
std::string read_start_of_file(const Path& path, std::size_t most);

/// The trimmed text of a file in sysfs; empty if it cannot be read.
std::string read_value(const Path& path);
Result<std::uint64_t> read_count(const Path& path);

/// The same reads, in a folder that is open. Its path is for messages.
struct FileInFolder {
  int descriptor;
  const Path& folder;
  const std::string& name;

  Result<std::string> text() const;
  std::string value() const;
  Result<std::uint64_t> count() const;
};

/// Who may read a new file. One that replaces another has that one's mode.
enum class Readers : std::uint8_t { by_umask, owner };

/// See ReplacingFile.
Result<void> write_file_atomically(const Path& path, std::string_view bytes,
                                   Readers readers = Readers::by_umask);

/// Likewise, or to standard output for "-".
Result<void> write_output(const std::string& path, std::string_view text,
                          Readers readers = Readers::by_umask);

/// Creates the folder and its parents.
Result<void> make_folder(const Path& folder);
/// Likewise, and those that it creates are their owner's alone.
Result<void> make_private_folder(const Path& folder);

/// The folder's entries in name order; none if it cannot be read.
std::vector<Path> entries_of(const Path& folder);

/// The folder's files with this extension, in name order.
std::vector<Path> files_ending(const Path& folder, std::string_view extension);

/// The entries whose names are numbers, as in /proc.
std::vector<int> numbered_entries(const Path& folder);

}  // namespace jobwarden
