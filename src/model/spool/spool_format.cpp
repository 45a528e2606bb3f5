#include "model/spool/spool_format.hpp"

#include <zlib.h>

#include <optional>

#include "model/spool/spool_codec.hpp"

namespace jobwarden {
namespace {

constexpr std::string_view kMarker = "\x89JWS";
constexpr std::size_t kWordBytes = 4;
constexpr std::size_t kHeadBytes = kMarker.size() + 2 + kWordBytes;  // Marker, version, kind, size.

using spool::kFormatVersion;
using spool::Reader;
using spool::Writer;

std::uint64_t checksum(std::string_view bytes) {
  return ::crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

template <std::size_t Kind = 0>
std::optional<SpoolRecord> blank_record(std::uint64_t kind) {
  if (kind == Kind) return SpoolRecord(std::in_place_index<Kind>);
  if constexpr (Kind + 1 < std::variant_size_v<SpoolRecord>) return blank_record<Kind + 1>(kind);
  return std::nullopt;
}

/// The size of the intact record at the front of `bytes`, after visiting it; else 0.
std::size_t decode_record(std::string_view bytes, const std::function<void(SpoolRecord)>& visit,
                          std::size_t& bytes_checked) {
  if (!bytes.starts_with(kMarker) || bytes.size() < kHeadBytes + kWordBytes) return 0;
  Reader head(bytes.substr(kMarker.size()));
  const auto version = head.fixed(1);
  const auto kind = head.fixed(1);
  const std::size_t checked = kHeadBytes + head.fixed(kWordBytes);
  if (checked + kWordBytes > bytes.size()) return 0;
  bytes_checked += checked;
  if (Reader(bytes.substr(checked)).fixed(kWordBytes) != checksum(bytes.substr(0, checked)))
    return 0;
  if (version > kFormatVersion) {
    throw later_format("the spool", version, kFormatVersion);
  }
  if (auto record = blank_record(kind)) {
    Reader body(bytes.substr(kHeadBytes, checked - kHeadBytes));
    body.version = static_cast<std::uint8_t>(version);
    std::visit(body, *record);
    if (body.failed()) return 0;
    visit(*std::move(record));
  }
  return checked + kWordBytes;
}

}  // namespace

std::string encode(const SpoolRecord& record) {
  Writer body;
  std::visit(body, record);
  Writer frame;
  frame.bytes = kMarker;
  frame.fixed(kFormatVersion, 1);
  frame.fixed(record.index(), 1);
  frame.fixed(body.bytes.size(), kWordBytes);
  frame.bytes += body.bytes;
  frame.fixed(checksum(frame.bytes), kWordBytes);
  return frame.bytes;
}

bool looks_like_spool(std::string_view first_bytes) {
  // Not only at the start, which may be the damaged part.
  return first_bytes.find(kMarker) != std::string_view::npos;
}

std::size_t decode_spool(std::string_view bytes, const std::function<void(SpoolRecord)>& visit) {
  std::size_t damaged = 0;
  // A damaged size has the rest checked in vain. Without a limit that takes quadratic time.
  const std::size_t most_checked = 16 * bytes.size() + (std::size_t{1} << 28U);
  for (std::size_t checked = 0; !bytes.empty();) {
    std::size_t size = decode_record(bytes, visit, checked);
    if (checked > most_checked) throw Failure("the spool has too many damaged records to be read");
    if (size == 0) {
      size = std::min(bytes.find(kMarker, 1), bytes.size());
      damaged += size;
    }
    bytes.remove_prefix(size);
  }
  return damaged;
}

}  // namespace jobwarden
