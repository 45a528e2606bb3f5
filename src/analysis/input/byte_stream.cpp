#include "analysis/input/byte_stream.hpp"

#include <fcntl.h>
#include <iconv.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include <memory>

#include "base/os/descriptor.hpp"

namespace jobwarden {
namespace {

constexpr unsigned kPiece = 1U << 16U;
constexpr unsigned kLongestCharacter = 4;

/// Whole unless the stream ends, since a pipe may give less than tells its format.
std::string next_piece(const ByteStream& stream) {
  std::string piece(kPiece + kLongestCharacter, '\0');
  std::size_t size = 0;
  for (std::size_t count = 1; count > 0 && size < kPiece; size += count)
    count = stream(std::span(piece).subspan(size));
  piece.resize(size);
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

ByteStream read_bytes(const Path& path, const std::string& name, const ReadProgress& progress) {
  const auto file =
      std::make_shared<Descriptor>(path == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                               : ::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!*file) throw Failure("cannot read {}: {}", name, error_text());
  std::error_code unknown;
  const auto size = static_cast<double>(std::filesystem::file_size(path, unknown));
  return [file, name, size, done = 0.0,
          progress = unknown ? nullptr : progress](std::span<char> room) mutable {
    auto count = ::read(file->get(), room.data(), room.size());
    while (count < 0 && (errno == EINTR || errno == EAGAIN)) {
      wait_readable({file->get()}, std::nullopt);
      count = ::read(file->get(), room.data(), room.size());
    }
    if (count < 0) throw Failure("cannot read {}: {}", name, error_text());
    done += static_cast<double>(count);
    if (progress && size > 0) progress(done / size);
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

/// What one call of a decompressor did.
struct Unpacked {
  std::size_t taken = 0;
  std::size_t given = 0;
  bool is_valid = true;
  bool is_at_an_end = false;  ///< Of a frame or member; another may follow.
};
using Unpacker = std::function<Unpacked(std::span<char> packed, std::span<char> room)>;

Unpacker zstd_unpacker() {
  return [context = std::shared_ptr<ZSTD_DCtx>(ZSTD_createDCtx(), ZSTD_freeDCtx)](
             std::span<char> packed, std::span<char> room) {
    ZSTD_inBuffer in{packed.data(), packed.size(), 0};
    ZSTD_outBuffer out{room.data(), room.size(), 0};
    const std::size_t wanted = ZSTD_decompressStream(context.get(), &out, &in);
    return Unpacked{in.pos, out.pos, ZSTD_isError(wanted) == 0, wanted == 0};
  };
}

Unpacker gzip_unpacker() {
  const std::shared_ptr<z_stream> zlib(new z_stream{}, [](z_stream* stream) {
    inflateEnd(stream);
    delete stream;
  });
  constexpr int kExpectGzip = 16;
  if (inflateInit2(zlib.get(), MAX_WBITS + kExpectGzip) != Z_OK) throw std::bad_alloc();
  return [zlib](std::span<char> packed, std::span<char> room) {
    // Tapes and some copies pad a file with zeros.
    if (zlib->total_in == 0 && !packed.empty() && packed.front() == '\0')
      return Unpacked{1, 0, true, true};
    zlib->next_in = reinterpret_cast<Bytef*>(packed.data());
    zlib->avail_in = static_cast<uInt>(packed.size());
    zlib->next_out = reinterpret_cast<Bytef*>(room.data());
    zlib->avail_out = static_cast<uInt>(room.size());
    const int status = inflate(zlib.get(), Z_NO_FLUSH);
    if (status == Z_STREAM_END) inflateReset(zlib.get());
    return Unpacked{packed.size() - zlib->avail_in, room.size() - zlib->avail_out,
                    status == Z_OK || status == Z_STREAM_END, status == Z_STREAM_END};
  };
}

class UnpackingStream {
 public:
  UnpackingStream(ByteStream packed, Unpacker unpacker, const char* format, std::string name)
      : packed_(std::move(packed)),
        unpacker_(std::move(unpacker)),
        format_(format),
        name_(std::move(name)) {}

  std::size_t operator()(std::span<char> room) {
    while (true) {
      if (taken_ == piece_.size()) {
        piece_ = next_piece(packed_);
        taken_ = 0;
      }
      if (piece_.empty() && is_at_an_end_) return 0;
      const Unpacked step = unpacker_(std::span(piece_).subspan(taken_), room);
      if (!step.is_valid || (piece_.empty() && step.given == 0 && !step.is_at_an_end))
        throw Failure("{}: the {} data is damaged or cut short", name_, format_);
      is_at_an_end_ = step.is_at_an_end;
      taken_ += step.taken;
      refuse_bomb(bytes_in_ += step.taken, bytes_out_ += step.given, name_);
      if (step.given > 0) return step.given;
    }
  }

 private:
  ByteStream packed_;
  Unpacker unpacker_;
  const char* format_;
  std::string name_;
  std::string piece_;
  std::size_t taken_ = 0;
  bool is_at_an_end_ = false;
  std::uint64_t bytes_in_ = 0;
  std::uint64_t bytes_out_ = 0;
};

ByteStream from_utf16(ByteStream encoded, const std::string& name) {
  iconv_t opened = ::iconv_open("UTF-8", "UTF-16");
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
  ByteStream stream = read_bytes(path, name, progress);
  std::string first = next_piece(stream);
  const bool is_gzip = first.starts_with("\x1f\x8b");
  if (is_gzip || first.starts_with("\x28\xb5\x2f\xfd")) {
    stream =
        UnpackingStream(starting_with(first, stream), is_gzip ? gzip_unpacker() : zstd_unpacker(),
                        is_gzip ? "gzip" : "zstd", name);
    first = next_piece(stream);
  }
  stream = starting_with(first, stream);
  const bool is_utf16 = first.starts_with("\xff\xfe") || first.starts_with("\xfe\xff");
  return is_utf16 ? from_utf16(stream, name) : stream;
}

}  // namespace jobwarden
