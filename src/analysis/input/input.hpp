#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/input/byte_stream.hpp"

namespace jobwarden {

inline constexpr std::size_t kLongestLine = 1U << 20U;

constexpr bool is_line_end(char c) { return c == '\n' || c == '\r'; }

std::string line_too_long();

/// Trimmed, and without the blank ones.
std::vector<std::string_view> filled_lines(std::string_view text);

/// `where` is "file:line".
std::string cut_line_warning(std::string_view where, std::string_view line);

/// The text of a file or standard input ("-"), without a byte order mark. Errors throw Failure.
class Input {
 public:
  explicit Input(const Path& path, const ReadProgress& progress = nullptr);
  /// Of bytes that are in no file.
  Input(std::string name, ByteStream stream) : name_(std::move(name)), stream_(std::move(stream)) {}

  const std::string& name() const { return name_; }

  /// The start of what is still unread: some 64 kB.
  std::string_view peek();

  /// Valid until the next call. Ends at LF, CRLF or CR, which are not part of it.
  std::optional<std::string_view> next_line();
  std::size_t line_number() const { return line_number_; }

  /// Whether the line just read was the last and had no line end.
  bool line_was_cut() const { return line_was_cut_; }

  /// "file:line" of the line just read.
  std::string where() const { return fmt::format("{}:{}", name_, line_number_); }
  std::string cut_line_warning(std::string_view line) const;

  /// The next lines, with their ends: about `size` bytes, and none at the end of the input. They do
  /// not count for line_number(). A last line with no end, or the start of one that is too long,
  /// comes on its own. The text is in `room`, where `padding` more bytes follow it.
  std::string_view next_lines(std::size_t size, std::size_t padding, std::vector<char>& room);

  /// Fills the start of `room`, and returns how much of it: 0 at the end.
  std::size_t read_some(std::span<char> room);
  std::string read_rest();

 private:
  bool read_more();
  std::string_view unread() const { return std::string_view(buffer_).substr(consumed_); }

  std::string name_;
  ByteStream stream_;
  std::string buffer_;
  std::size_t size_on_disk_ = 0;
  std::size_t consumed_ = 0;
  std::size_t line_number_ = 0;
  bool line_was_cut_ = false;
};

}  // namespace jobwarden
