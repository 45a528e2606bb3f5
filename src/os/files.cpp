#include "os/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <random>

#include "core/text.hpp"
#include "os/descriptor.hpp"

namespace jobwarden {
namespace {

namespace fs = std::filesystem;

Result<void> write_in_place(const Path& path, std::string_view bytes) {
  const Descriptor file(::open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  if (!file) return tl::unexpected(error_text());
  return write_all(file.get(), bytes);
}

Result<void> replace(const Path& path, std::string_view bytes, const struct stat* old) {
  const Path draft =
      path.parent_path() / fmt::format(".jobwarden-{:08x}.tmp", std::random_device()());
  const Descriptor file(::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file) return tl::unexpected(error_text());
  if (old != nullptr) ::fchmod(file.get(), old->st_mode & 0777U);
  auto written = write_all(file.get(), bytes);
  if (written && (::fdatasync(file.get()) != 0 || ::rename(draft.c_str(), path.c_str()) != 0)) {
    written = tl::unexpected(error_text());
  }
  if (!written) ::unlink(draft.c_str());
  return written;
}

}  // namespace

Result<std::string> FileInFolder::text() const {
  const Descriptor file(::openat(descriptor, name.c_str(), O_RDONLY | O_CLOEXEC));
  auto bytes = file ? read_all(file.get()) : tl::unexpected(error_text());
  if (!bytes) return because("cannot read {}: {}", (folder / name).native(), bytes.error());
  return bytes;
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

Result<void> write_file_atomically(const Path& path, std::string_view bytes) {
  struct stat old{};
  const bool exists = ::stat(path.c_str(), &old) == 0;
  // /dev/stdout and /dev/fd/N can lead to a plain file that somebody else is writing.
  const bool stream =
      path.native().starts_with("/dev/std") || path.native().starts_with("/dev/fd/");
  std::error_code error;
  const Path target = exists ? fs::canonical(path, error) : path;
  const auto written = exists && (stream || error || !S_ISREG(old.st_mode))
                           ? write_in_place(path, bytes)
                           : replace(target, bytes, exists ? &old : nullptr);
  if (!written) return because("cannot write {}: {}", path.string(), written.error());
  return {};
}

Result<void> make_folder(const Path& folder) {
  std::error_code error;
  if (!folder.empty()) fs::create_directories(folder, error);
  if (error) return because("cannot create {}: {}", folder.string(), error.message());
  return {};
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
