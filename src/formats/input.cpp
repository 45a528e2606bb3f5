#include "formats/input.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace jobwarden {
namespace {

constexpr std::size_t kLongestLine = 1U << 20U;
constexpr std::size_t kLargestDocument = std::size_t{1} << 31U;

}  // namespace

Input::Input(const Path& path, const ReadProgress& progress)
    : name_(path == "-" ? "standard input" : path.string()),
      stream_(open_byte_stream(path, name_, progress)) {
  if (peek().starts_with("\xef\xbb\xbf")) consumed_ = 3;
}

bool Input::read_more() {
  buffer_.erase(0, std::exchange(consumed_, 0));
  const std::string piece = stream_();
  buffer_ += piece;
  return !piece.empty();
}

std::string_view Input::peek() {
  constexpr std::size_t kEnough = 1U << 16U;
  while (unread().size() < kEnough && read_more()) {
  }
  return unread();
}

std::string Input::cut_line_warning(std::string_view line) const {
  return fmt::format("{}: the last line, {}, is cut short and was left out", where(),
                     excerpt(line));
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
