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

/// zlib passes on what is not gzip as it is.
ByteStream read_plain_or_gzip(const Path& path, const std::string& name,
                              const ReadProgress& progress) {
  gzFile opened = path == "-" ? gzdopen(::dup(STDIN_FILENO), "rb") : gzopen(path.c_str(), "rbe");
  if (opened == nullptr) throw Failure("cannot read {}: {}", name, error_text());
  std::error_code unknown;
  const auto size = static_cast<double>(std::filesystem::file_size(path, unknown));
  return [file = std::shared_ptr<gzFile_s>(opened, gzclose), name, size,
          progress = unknown ? nullptr : progress] {
    std::string piece(kPiece, '\0');
    const int count = gzread(file.get(), piece.data(), kPiece);
    const int system_error = errno;
    int status = Z_OK;
    gzerror(file.get(), &status);
    if (status == Z_ERRNO) throw Failure("cannot read {}: {}", name, error_text(system_error));
    if (status != Z_OK) throw Failure("{}: the gzip data is damaged or cut short", name);
    if (progress && size > 0) progress(static_cast<double>(gzoffset(file.get())) / size);
    piece.resize(count);
    return piece;
  };
}

ByteStream starting_with(std::string first, ByteStream rest) {
  return [first = std::move(first), rest = std::move(rest)]() mutable {
    return first.empty() ? rest() : std::exchange(first, {});
  };
}

ByteStream unpack_zstd(ByteStream packed, const std::string& name) {
  return [packed = std::move(packed), name,
          context = std::shared_ptr<ZSTD_DCtx>(ZSTD_createDCtx(), ZSTD_freeDCtx),
          pending = std::string(), in_frame = false]() mutable {
    std::string piece(kPiece, '\0');
    while (true) {
      if (pending.empty()) pending = packed();
      if (pending.empty() && !in_frame) return std::string();
      ZSTD_inBuffer in{pending.data(), pending.size(), 0};
      ZSTD_outBuffer out{piece.data(), piece.size(), 0};
      const std::size_t wanted = ZSTD_decompressStream(context.get(), &out, &in);
      if (ZSTD_isError(wanted) != 0 || (pending.empty() && out.pos == 0 && wanted != 0)) {
        throw Failure("{}: the zstd data is damaged or cut short", name);
      }
      in_frame = wanted != 0;
      pending.erase(0, in.pos);
      if (out.pos > 0) return piece.substr(0, out.pos);
    }
  };
}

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
       pending = std::string()]() mutable {
        std::string piece;
        while (piece.empty()) {
          const std::string more = encoded();
          if (more.empty() && pending.empty()) break;
          pending += more;
          piece.resize(2 * pending.size());
          char* in = pending.data();
          char* out = piece.data();
          std::size_t in_left = pending.size();
          std::size_t out_left = piece.size();
          // EINVAL is half a character, whose other half comes with the next piece.
          if (::iconv(converter.get(), &in, &in_left, &out, &out_left) == std::size_t(-1) &&
              (errno != EINVAL || more.empty())) {
            throw Failure("{}: the UTF-16 text is damaged or cut short", name);
          }
          pending.erase(0, pending.size() - in_left);
          piece.resize(piece.size() - out_left);
        }
        return piece;
      };
}

}  // namespace

ByteStream open_byte_stream(const Path& path, const std::string& name,
                            const ReadProgress& progress) {
  ByteStream stream = read_plain_or_gzip(path, name, progress);
  std::string first = stream();
  if (first.starts_with("\x28\xb5\x2f\xfd")) {
    stream = unpack_zstd(starting_with(first, stream), name);
    first = stream();
  }
  stream = starting_with(first, stream);
  const char* encoding = utf16_flavour(first);
  return encoding == nullptr ? stream : convert(stream, encoding, name);
}

}  // namespace jobwarden
