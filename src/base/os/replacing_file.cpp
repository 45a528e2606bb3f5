#include "base/os/replacing_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <random>

namespace jobwarden {

ReplacingFile::ReplacingFile(Path path, Readers readers) : path_(std::move(path)) {
  struct stat old{};
  const bool exists = ::stat(path_.c_str(), &old) == 0;
  // /dev/stdout and /dev/fd/N can lead to a plain file that somebody else is writing.
  const bool stream =
      path_.native().starts_with("/dev/std") || path_.native().starts_with("/dev/fd/");
  std::error_code error;
  target_ = exists ? std::filesystem::canonical(path_, error) : path_;
  if (exists && (stream || error || !S_ISREG(old.st_mode))) {
    file_ = Descriptor(::open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
    open_error_ = errno;
    return;
  }
  const Path draft =
      target_.parent_path() / fmt::format(".jobwarden-{:08x}.tmp", std::random_device()());
  const mode_t mode = exists || readers == Readers::owner ? 0600 : 0666;
  file_ = Descriptor(::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  open_error_ = errno;
  if (!file_) return;
  draft_ = draft;
  if (exists) ::fchmod(file_.get(), old.st_mode & 0777U);
}

ReplacingFile::~ReplacingFile() {
  if (!draft_.empty()) ::unlink(draft_.c_str());
}

Result<void> ReplacingFile::write(std::string_view bytes) {
  if (!file_) return failure(error_text(open_error_));
  const auto written = write_all(file_.get(), bytes);
  return written ? written : failure(written.error().message);
}

Result<void> ReplacingFile::commit() {
  if (!file_) return failure(error_text(open_error_));
  if (draft_.empty()) return {};
  if (::fdatasync(file_.get()) != 0 || ::rename(draft_.c_str(), target_.c_str()) != 0)
    return failure(error_text());
  draft_.clear();
  return {};
}

Result<void> ReplacingFile::failure(const std::string& reason) const {
  return because("cannot write {}: {}", path_.string(), reason);
}

}  // namespace jobwarden
