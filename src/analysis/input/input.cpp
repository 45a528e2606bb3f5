#include "analysis/input/input.hpp"

#include <algorithm>

#include "base/core/text.hpp"

namespace jobwarden {
namespace {

constexpr std::size_t kReadAtOnce = 1U << 16U;
constexpr std::size_t kLargestDocument = std::size_t{1} << 31U;

/// Of the lines that surely are: a CR at the very end may be half a CRLF.
std::size_t size_of_whole_lines(std::string_view text) {
  if (text.ends_with('\r')) text.remove_suffix(1);
  return text.find_last_of("\r\n") + 1;
}

}  // namespace

std::string line_too_long() {
  return fmt::format("the line is longer than {} bytes", kLongestLine);
}

std::vector<std::string_view> filled_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    const std::string_view line(text.begin(), std::ranges::find_if(text, is_line_end));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    // A first cell may be empty.
    if (!trim(line).empty()) lines.push_back(line.starts_with('\t') ? line : trim(line));
  }
  return lines;
}

std::string cut_line_warning(std::string_view where, std::string_view line) {
  return fmt::format("{}: the last line, {}, is cut short and was left out", where, excerpt(line));
}

Input::Input(const Path& path, const ReadProgress& progress)
    : name_(path == "-" ? "standard input" : path.string()),
      // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the std::function owns it
      stream_(open_byte_stream(path, name_, progress)) {
  std::error_code unknown;
  if (const auto size = std::filesystem::file_size(path, unknown); !unknown) size_on_disk_ = size;
  if (peek().starts_with("\xef\xbb\xbf")) consumed_ = 3;
}

bool Input::read_more() {
  buffer_.erase(0, std::exchange(consumed_, 0));
  const std::size_t size = buffer_.size();
  buffer_.resize(size + kReadAtOnce);
  buffer_.resize(size + stream_(std::span(buffer_).subspan(size)));
  return buffer_.size() > size;
}

std::string_view Input::peek() {
  while (unread().size() < kReadAtOnce && read_more()) {
  }
  return unread();
}

std::string Input::cut_line_warning(std::string_view line) const {
  return jobwarden::cut_line_warning(where(), line);
}

std::optional<std::string_view> Input::next_line() {
  const auto line_length = [&] {
    const std::string_view text = unread();
    return static_cast<std::size_t>(std::ranges::find_if(text, is_line_end) - text.begin());
  };
  std::size_t length = line_length();
  // One byte more is needed to tell CR from CRLF.
  while (length + 1 >= unread().size() && read_more()) {
    length = line_length();
    if (length > kLongestLine) throw Failure("{}:{}: {}", name_, line_number_ + 1, line_too_long());
  }
  const std::string_view text = unread();
  if (text.empty()) return std::nullopt;
  ++line_number_;
  line_was_cut_ = length == text.size();
  consumed_ += std::min(text.size(), length + (text.substr(length).starts_with("\r\n") ? 2 : 1));
  return text.substr(0, length);
}

std::string_view Input::next_lines(std::size_t size, std::size_t padding, std::vector<char>& room) {
  std::size_t filled = 0;
  std::size_t whole = 0;
  while (whole == 0) {
    room.resize(std::max(room.size(), filled + size + padding));
    const std::size_t count = read_some(std::span(room).subspan(filled, size));
    filled += count;
    whole = size_of_whole_lines({room.data(), filled});
    if (whole == 0 && (count == 0 || filled > kLongestLine + 1)) whole = filled;
    if (count == 0) break;
  }
  buffer_.replace(0, std::exchange(consumed_, 0), &room[whole], filled - whole);
  return {room.data(), whole};
}

std::size_t Input::read_some(std::span<char> room) {
  const std::size_t count = unread().copy(room.data(), room.size());
  consumed_ += count;
  return count > 0 ? count : stream_(room);
}

std::string Input::read_rest() {
  // Growing by steps would take up to three times the size, and fill the memory before it fails.
  if (size_on_disk_ <= kLargestDocument) buffer_.reserve(size_on_disk_ + kReadAtOnce);
  while (read_more()) {
    if (std::max(buffer_.size(), size_on_disk_) > kLargestDocument)
      throw Failure("{} holds more than 2 GiB", name_);
  }
  return std::exchange(buffer_, {});
}

}  // namespace jobwarden
