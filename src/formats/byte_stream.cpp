#include "formats/byte_stream.hpp"

#include <iconv.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include <memory>

#include "os/descriptor.hpp"

namespace jobwarden {
namespace {

constexpr unsigned kPiece = 1U << 16U;

std::string next_piece(const ByteStream& stream) {
  std::string piece(kPiece, '\0');
  piece.resize(stream(piece));
  return piece;
}

/// A few megabytes can be made to unpack to more than any machine holds.
void refuse_bomb(std::uint64_t packed, std::uint64_t unpacked, const std::string& name) {
  constexpr std::uint64_t kHarmless = std::uint64_t{16} << 20U;
  constexpr std::uint64_t kMostGrowth = 500;
  if (unpacked > kHarmless && unpacked / kMostGrowth > packed) {
    throw Failure("{} unpacks to over {} times its size; if it is sound, unpack it first", name,
                  kMostGrowth);
  }
}

/// zlib passes on what is not gzip as it is.
ByteStream read_plain_or_gzip(const Path& path, const std::string& name,
                              const ReadProgress& progress) {
  gzFile opened = path == "-" ? gzdopen(::dup(STDIN_FILENO), "rb") : gzopen(path.c_str(), "rbe");
  if (opened == nullptr) throw Failure("cannot read {}: {}", name, error_text());
  std::error_code unknown;
  const auto size = static_cast<double>(std::filesystem::file_size(path, unknown));
  return [file = std::shared_ptr<gzFile_s>(opened, gzclose), name, size,
          progress = unknown ? nullptr : progress](std::span<char> room) {
    const int count = gzread(file.get(), room.data(), static_cast<unsigned>(room.size()));
    const int system_error = errno;
    int status = Z_OK;
    gzerror(file.get(), &status);
    if (status == Z_ERRNO) throw Failure("cannot read {}: {}", name, error_text(system_error));
    if (status != Z_OK) throw Failure("{}: the gzip data is damaged or cut short", name);
    // A pipe has no offset.
    if (const auto offset = gzoffset(file.get()); offset >= 0) {
      refuse_bomb(offset, gztell(file.get()), name);
      if (progress && size > 0) progress(static_cast<double>(offset) / size);
    }
    return static_cast<std::size_t>(count);
  };
}

ByteStream starting_with(std::string first, ByteStream rest) {
  return [first = std::move(first), rest = std::move(rest)](std::span<char> room) mutable {
    if (first.empty()) return rest(room);
    const std::size_t count = first.copy(room.data(), room.size());
    first.erase(0, count);
    return count;
  };
}

class ZstdStream {
 public:
  ZstdStream(ByteStream packed, std::string name)
      : packed_(std::move(packed)), name_(std::move(name)) {}

  std::size_t operator()(std::span<char> room) {
    ZSTD_outBuffer out{room.data(), room.size(), 0};
    while (out.pos == 0) {
      if (pending_.empty()) pending_ = next_piece(packed_);
      if (pending_.empty() && !in_frame_) break;
      ZSTD_inBuffer in{pending_.data(), pending_.size(), 0};
      const std::size_t wanted = ZSTD_decompressStream(context_.get(), &out, &in);
      if (ZSTD_isError(wanted) != 0 || (pending_.empty() && out.pos == 0 && wanted != 0))
        throw Failure("{}: the zstd data is damaged or cut short", name_);
      in_frame_ = wanted != 0;
      pending_.erase(0, in.pos);
      refuse_bomb(bytes_in_ += in.pos, bytes_out_ += out.pos, name_);
    }
    return out.pos;
  }

 private:
  ByteStream packed_;
  std::string name_;
  std::shared_ptr<ZSTD_DCtx> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  std::string pending_;
  bool in_frame_ = false;
  std::uint64_t bytes_in_ = 0;
  std::uint64_t bytes_out_ = 0;
};

/// By its byte order mark, or else by the zero bytes of its first two characters.
const char* utf16_flavour(std::string_view start) {
  if (start.size() < 4) return nullptr;
  const auto is_zero = [&](std::size_t at) { return start[at] == '\0'; };
  if (start.starts_with("\xff\xfe") || (!is_zero(0) && is_zero(1) && !is_zero(2) && is_zero(3)))
    return "UTF-16LE";
  if (start.starts_with("\xfe\xff") || (is_zero(0) && !is_zero(1) && is_zero(2) && !is_zero(3)))
    return "UTF-16BE";
  return nullptr;
}

ByteStream convert(ByteStream encoded, const char* encoding, const std::string& name) {
  iconv_t opened = ::iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(opened) == -1)
    throw Failure("{} is UTF-16; save it as UTF-8", name);
  return
      [encoded = std::move(encoded), name, converter = std::shared_ptr<void>(opened, ::iconv_close),
       pending = std::string()](std::span<char> room) mutable {
        while (true) {
          char* in = pending.data();
          char* out = room.data();
          std::size_t in_left = pending.size();
          std::size_t out_left = room.size();
          // EINVAL is half a character, whose other half comes with the next piece.
          const bool is_valid =
              ::iconv(converter.get(), &in, &in_left, &out, &out_left) != std::size_t(-1) ||
              errno != EILSEQ;
          pending.erase(0, pending.size() - in_left);
          if (out_left < room.size()) return room.size() - out_left;
          const std::string more = next_piece(encoded);
          if (more.empty() && pending.empty()) return std::size_t{0};
          if (!is_valid || more.empty())
            throw Failure("{}: the UTF-16 text is damaged or cut short", name);
          pending += more;
        }
      };
}

}  // namespace

ByteStream open_byte_stream(const Path& path, const std::string& name,
                            const ReadProgress& progress) {
  ByteStream stream = read_plain_or_gzip(path, name, progress);
  std::string first = next_piece(stream);
  if (first.starts_with("\x28\xb5\x2f\xfd")) {
    stream = ZstdStream(starting_with(first, stream), name);
    first = next_piece(stream);
  }
  stream = starting_with(first, stream);
  const char* encoding = utf16_flavour(first);
  return encoding == nullptr ? stream : convert(stream, encoding, name);
}

}  // namespace jobwarden
