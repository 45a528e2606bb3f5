#include "model/spool/spool_writer.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "model/spool/spool_expiry.hpp"

namespace jobwarden {
namespace {

constexpr Duration kSyncInterval = std::chrono::minutes(1);

std::uint64_t size_of(int descriptor) {
  struct stat status{};
  return ::fstat(descriptor, &status) == 0 ? status.st_size : 0;
}

}  // namespace

SpoolWriter::SpoolWriter(const Path& path, int overflow, std::string header)
    : path_(path), overflow_(overflow), header_(std::move(header)) {
  if (!path.empty()) {
    if (const auto opened = open_file(); !opened) problem_ = opened.error().message;
  }
  file_size_ = size_of(file_.get());
  size_ = file_size_ + size_of(overflow_);
  write(header_);
}

Result<void> SpoolWriter::open_file() {
  if (auto made = make_private_folder(path_.parent_path()); !made) return made;
  file_ = Descriptor(::open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  if (!file_) return because("cannot write {}: {}", path_.string(), error_text());
  hold_spool(file_.get());
  return {};
}

void SpoolWriter::append(const SpoolRecord& record) { write(encode(record)); }

void SpoolWriter::write(std::string_view bytes) {
  size_ += bytes.size();
  if (file_) {
    if (const auto written = write_all(file_.get(), bytes); !written) {
      // The whole record goes to the overflow, and a part of it here would pass for damage.
      [[maybe_unused]] const int cut = ::ftruncate(file_.get(), static_cast<off_t>(file_size_));
      give_up_file(fmt::format("cannot write {}: {}", path_.string(), written.error().message));
    } else if (monotonic_now() - synced_at_ >= kSyncInterval) {
      ::fdatasync(file_.get());
      synced_at_ = monotonic_now();
    }
  }
  file_size_ += bytes.size();
  // If even memory refuses the record, the gap shows in the metrics' coverage.
  if (!file_) std::ignore = write_all(overflow_, bytes);
}

void SpoolWriter::give_up_file(const std::string& reason) {
  file_ = {};
  problem_ = reason;
  std::ignore = write_all(overflow_, header_);
}

std::optional<Duration> widened_step(Duration step, std::uint64_t size, std::uint64_t cap) {
  constexpr std::uint64_t kStages = 16;
  if (size >= cap) return std::nullopt;
  const auto factor = static_cast<double>(1U << (size * kStages / cap));
  return capped_seconds(to_seconds(step) * factor);
}

}  // namespace jobwarden
