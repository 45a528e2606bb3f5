#include "base/os/scratch_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>

#include "base/os/environment.hpp"

namespace jobwarden {
namespace {

// /tmp is often memory, which the file is there to save.
std::string scratch_folder() { return variable("TMPDIR").value_or("/var/tmp"); }

[[noreturn]] void fail_in_scratch(std::string_view reason) {
  throw Failure("cannot keep a temporary file in {}: {}; set TMPDIR, or raise --max-memory-mb",
                scratch_folder(), reason);
}

}  // namespace

std::uint64_t ScratchFile::append(std::span<const std::byte> bytes) {
  if (!file_) {
    // Network file systems lack O_TMPFILE.
    std::string path = scratch_folder() + "/jobwarden-XXXXXX";
    file_ = Descriptor(::mkostemp(path.data(), O_CLOEXEC));
    if (!file_) fail_in_scratch(error_text());
    ::unlink(path.c_str());
  }
  const auto written =
      write_all(file_.get(), {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  if (!written) fail_in_scratch(written.error().message);
  return std::exchange(size_, size_ + bytes.size());
}

void ScratchFile::read(std::uint64_t offset, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const auto count = ::pread(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) fail_in_scratch(count == 0 ? "it has shrunk" : error_text());
    offset += count;
    bytes = bytes.subspan(count);
  }
}

}  // namespace jobwarden
