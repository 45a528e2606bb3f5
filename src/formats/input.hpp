#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "formats/byte_stream.hpp"

namespace jobwarden {

/// The text of a file or standard input ("-"), without a byte order mark. Errors throw Failure.
class Input {
 public:
  explicit Input(const Path& path, const ReadProgress& progress = nullptr);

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

  std::string read_rest();

 private:
  bool read_more();
  std::string_view unread() const { return std::string_view(buffer_).substr(consumed_); }

  std::string name_;
  ByteStream stream_;
  std::string buffer_;
  std::size_t consumed_ = 0;
  std::size_t line_number_ = 0;
  bool line_was_cut_ = false;
};

}  // namespace jobwarden
