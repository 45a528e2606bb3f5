#include "base/os/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "base/core/text.hpp"
#include "base/os/descriptor.hpp"
#include "base/os/replacing_file.hpp"

namespace jobwarden {
namespace {

namespace fs = std::filesystem;

}  // namespace

Result<std::string> FileInFolder::text() const {
  const Descriptor file(::openat(descriptor, name.c_str(), O_RDONLY | O_CLOEXEC));
  const auto kind = !file && errno == ENOENT ? ErrorKind::not_found : ErrorKind::broken;
  auto bytes = file ? read_all(file.get()) : because("{}", error_text());
  if (bytes) return bytes;
  return tl::unexpected(Error(
      fmt::format("cannot read {}: {}", (folder / name).native(), bytes.error().message), kind));
}

std::string FileInFolder::value() const { return std::string(trim(text().value_or(""))); }

Result<std::uint64_t> FileInFolder::count() const {
  return text().and_then([&](const std::string& found) -> Result<std::uint64_t> {
    if (const auto number = parse_number<std::uint64_t>(trim(found))) return *number;
    return because("{} holds {}", (folder / name).native(), excerpt(trim(found)));
  });
}

Result<std::string> read_file(const Path& path) {
  return FileInFolder{AT_FDCWD, {}, path.native()}.text();
}

std::string read_start_of_file(const Path& path, std::size_t most) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return "";
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text(most, '\0');
  text.resize(std::max<ssize_t>(::read(file.get(), text.data(), most), 0));
  return text;
}

std::string read_value(const Path& path) {
  return FileInFolder{AT_FDCWD, {}, path.native()}.value();
}

Result<std::uint64_t> read_count(const Path& path) {
  return FileInFolder{AT_FDCWD, {}, path.native()}.count();
}

Result<void> write_file_atomically(const Path& path, std::string_view bytes, Readers readers) {
  ReplacingFile file(path, readers);
  return file.write(bytes).and_then([&] { return file.commit(); });
}

Result<void> write_output(const std::string& path, std::string_view text, Readers readers) {
  if (path != "-") return write_file_atomically(path, text, readers);
  const auto written = write_all(STDOUT_FILENO, text);
  return written ? written
                 : because("cannot write to standard output: {}", written.error().message);
}

Result<void> make_folder(const Path& folder) {
  std::error_code error;
  if (!folder.empty()) fs::create_directories(folder, error);
  if (error) return because("cannot create {}: {}", folder.string(), error.message());
  return {};
}

Result<void> make_private_folder(const Path& folder) {
  std::error_code ignored;
  if (folder.empty() || fs::is_directory(folder, ignored)) return {};
  if (auto parent = make_private_folder(folder.parent_path()); !parent) return parent;
  if (::mkdir(folder.c_str(), S_IRWXU) == 0) return {};
  const std::string reason = error_text(errno == EEXIST ? ENOTDIR : errno);
  if (fs::is_directory(folder, ignored)) return {};
  return because("cannot create {}: {}", folder.string(), reason);
}

std::vector<Path> entries_of(const Path& folder) {
  std::vector<Path> entries;
  std::error_code error;
  for (fs::directory_iterator at(folder, error), end; !error && at != end; at.increment(error)) {
    entries.push_back(at->path());
  }
  std::ranges::sort(entries);
  return entries;
}

std::vector<Path> files_ending(const Path& folder, std::string_view extension) {
  std::vector<Path> files = entries_of(folder);
  std::erase_if(files, [&](const Path& file) { return !file.native().ends_with(extension); });
  return files;
}

std::vector<int> numbered_entries(const Path& folder) {
  std::vector<int> numbers;
  for (const Path& entry : entries_of(folder)) {
    if (const auto number = parse_number<int>(entry.filename().native()))
      numbers.push_back(*number);
  }
  return numbers;
}

}  // namespace jobwarden
