#include "formats/input.hpp"

#include <unistd.h>
#include <zlib.h>

#include <algorithm>

#include "os/descriptor.hpp"

namespace jobwarden {
namespace {

constexpr unsigned kChunk = 1U << 16U;
constexpr std::size_t kLongestLine = 1U << 20U;
constexpr std::size_t kLargestDocument = std::size_t{1} << 31U;

}  // namespace

Input::Input(const Path& path)
    : name_(path == "-" ? "standard input" : path.string()),
      file_(path == "-" ? gzdopen(::dup(STDIN_FILENO), "rb") : gzopen(path.c_str(), "rbe"),
            gzclose) {
  if (!file_) throw Failure("cannot read {}: {}", name_, error_text());
  const std::string_view start = peek();
  if (start.starts_with("\xef\xbb\xbf")) consumed_ = 3;
  if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff")) {
    throw Failure("{} is UTF-16; save it as UTF-8", name_);
  }
  if (start.starts_with("\x28\xb5\x2f\xfd")) {
    throw Failure("{} is compressed with zstd; pipe it through zstdcat", name_);
  }
}

bool Input::read_more() {
  buffer_.erase(0, std::exchange(consumed_, 0));
  const std::size_t kept = buffer_.size();
  buffer_.resize(kept + kChunk);
  const int count = gzread(file_.get(), &buffer_[kept], kChunk);
  const int system_error = errno;
  buffer_.resize(kept + std::max(count, 0));
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_ERRNO) throw Failure("cannot read {}: {}", name_, error_text(system_error));
  if (status != Z_OK) throw Failure("{}: the gzip data is damaged or cut short", name_);
  return count > 0;
}

std::string_view Input::peek() {
  if (unread().empty()) read_more();
  return unread().substr(0, 4096);
}

std::optional<std::string_view> Input::next_line() {
  const auto line_length = [&] {
    const std::string_view text = unread();
    return static_cast<std::size_t>(
        std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; }) - text.begin());
  };
  std::size_t length = line_length();
  // One byte more is needed to tell CR from CRLF.
  while (length + 1 >= unread().size() && read_more()) {
    length = line_length();
    if (length > kLongestLine) {
      throw Failure("{}:{}: the line is longer than {} bytes", name_, line_number_ + 1,
                    kLongestLine);
    }
  }
  const std::string_view text = unread();
  if (text.empty()) return std::nullopt;
  ++line_number_;
  line_was_cut_ = length == text.size();
  consumed_ += std::min(text.size(), length + (text.substr(length).starts_with("\r\n") ? 2 : 1));
  return text.substr(0, length);
}

std::string Input::read_rest() {
  while (read_more()) {
    if (buffer_.size() > kLargestDocument) throw Failure("{} holds more than 2 GiB", name_);
  }
  return std::exchange(buffer_, {});
}

}  // namespace jobwarden
