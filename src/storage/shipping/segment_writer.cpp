#include "storage/shipping/segment_writer.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/core/text.hpp"
#include "model/spool/spool_expiry.hpp"

namespace jobwarden {
namespace {

constexpr std::string_view kOpenSegment = ".open";
// The cap is kept by dropping whole segments, so none may be much of it.
constexpr std::uint64_t kSegmentsInCap = 16;

void seal_file(const Path& open) {
  ::rename(open.c_str(), Path(open).replace_extension(kSealedSegment).c_str());
}

std::uint64_t bytes_on_disk(const Path& file) {
  struct stat status{};
  if (::stat(file.c_str(), &status) != 0) return 0;
  return std::max<std::uint64_t>(status.st_size, status.st_blocks * 512);
}

}  // namespace

SegmentWriter::SegmentWriter(Path folder, std::uint64_t cap, Log log)
    : folder_(std::move(folder)), cap_(cap), log_(std::move(log)) {
  or_throw(make_folder(folder_.parent_path()));
  ::mkdir(folder_.c_str(), 0700);
  lock_ = Descriptor(::open((folder_ / "lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (!lock_) throw Failure("cannot write in {}: {}", folder_.string(), error_text());
  if (::flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    throw Failure("another agent uses {}", folder_.parent_path().string());
  for (const Path& left_open : files_ending(folder_, kOpenSegment)) seal_file(left_open);
}

void SegmentWriter::append(const SpoolRecord& record) {
  if (unrecorded_loss_ && write(*unrecorded_loss_)) unrecorded_loss_.reset();
  if (!write(record)) count_lost(record);
  if (open_size_ >= cap_ / kSegmentsInCap) seal();
}

bool SegmentWriter::write(const SpoolRecord& record) {
  if (!open_file_) {
    open_path_ = folder_ / (new_spool_file_name() + std::string(kOpenSegment));
    open_file_ =
        Descriptor(::open(open_path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  }
  const std::string bytes = encode(record);
  const auto written =
      open_file_ ? write_all(open_file_.get(), bytes) : because("{}", error_text());
  if (!std::exchange(cannot_write_, !written) && !written)
    log_(fmt::format("cannot write in {}: {}", folder_.string(), written.error().message));
  if (written) open_size_ += bytes.size();
  return written.has_value();
}

void SegmentWriter::seal() {
  if (open_size_ == 0) return;
  ::fdatasync(open_file_.get());
  open_file_ = {};
  open_size_ = 0;
  seal_file(open_path_);
  drop_oldest();
}

void SegmentWriter::drop_oldest() {
  const auto segments = files_ending(folder_, kSealedSegment);
  std::uint64_t total = cap_ / kSegmentsInCap;  // Room for the next.
  for (const Path& segment : segments) total += bytes_on_disk(segment);
  for (const Path& segment : segments) {
    if (total <= cap_ || &segment == &segments.back()) break;
    if (is_held(segment)) continue;  // On its way to the store.
    const std::string bytes = read_file(segment).value_or("");
    total -= std::min(total, bytes_on_disk(segment));
    const auto loss_before = unrecorded_loss_;
    if (!count_as_lost(bytes) || ::unlink(segment.c_str()) != 0) unrecorded_loss_ = loss_before;
  }
  if (!unrecorded_loss_ || !write(*unrecorded_loss_)) return;
  log_(fmt::format("the spool is full: dropped {} up to {}",
                   counted(unrecorded_loss_->samples, "sample"),
                   format_utc(unrecorded_loss_->span.end)));
  unrecorded_loss_.reset();
}

bool SegmentWriter::count_as_lost(std::string_view segment) {
  try {
    decode_spool(segment, [&](const SpoolRecord& record) { count_lost(record); });
    return true;
  } catch (const Failure& failure) {
    return failure.kind() != ErrorKind::too_new;
  }
}

void SegmentWriter::count_lost(const SpoolRecord& record) {
  SampleLoss loss;
  if (const auto* earlier = std::get_if<SampleLoss>(&record)) loss = *earlier;
  if (const auto* taken = std::get_if<NodeRound>(&record); taken != nullptr && !taken->scheduler_id)
    loss = {taken->node, {taken->round.wall, taken->round.wall}, 1};
  if (loss.samples == 0) return;
  if (unrecorded_loss_) {
    const Span other = unrecorded_loss_->span;
    loss.span = {std::min(loss.span.start, other.start), std::max(loss.span.end, other.end)};
    loss.samples += unrecorded_loss_->samples;
  }
  unrecorded_loss_ = loss;
}

}  // namespace jobwarden
