#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "os/files.hpp"

struct gzFile_s;

namespace jobwarden {

/// A file or standard input ("-"), plain or gzip, as UTF-8 without a byte order mark. Errors
/// throw Failure.
class Input {
 public:
  explicit Input(const Path& path);

  const std::string& name() const { return name_; }

  /// The first few kilobytes that are still unread.
  std::string_view peek();

  /// Valid until the next call. Ends at LF, CRLF or CR, which are not part of it.
  std::optional<std::string_view> next_line();
  std::size_t line_number() const { return line_number_; }

  /// Whether the line just read was the last and had no line end.
  bool line_was_cut() const { return line_was_cut_; }

  std::string read_rest();

 private:
  bool read_more();
  std::string_view unread() const { return std::string_view(buffer_).substr(consumed_); }

  std::string name_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::string buffer_;
  std::size_t consumed_ = 0;
  std::size_t line_number_ = 0;
  bool line_was_cut_ = false;
};

}  // namespace jobwarden
