#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <string>

#include "analysis/report/layout.hpp"
#include "base/core/text.hpp"

namespace jobwarden {

/// A line of coloured pieces, cut at the terminal's edge.
class PaintedLine {
 public:
  static constexpr std::string_view kPlain{};
  static constexpr std::string_view kBold = "1";
  static constexpr std::string_view kFaint = "2";
  static constexpr std::string_view kRed = "31";
  static constexpr std::string_view kGreen = "32";
  static constexpr std::string_view kYellow = "33";
  static constexpr std::string_view kCyan = "36";

  PaintedLine(std::size_t columns, bool in_colour) : columns_(columns), in_colour_(in_colour) {}

  PaintedLine& add(std::string_view text, std::string_view colour = kPlain) {
    if (used_ >= columns_ || text.empty()) return *this;
    const std::string piece = clip(text, columns_ - used_);
    if (width_of(piece) > columns_ - used_) return *this;
    used_ += width_of(piece);
    text_ +=
        in_colour_ && !colour.empty() ? fmt::format("\x1b[{}m{}\x1b[0m", colour, piece) : piece;
    return *this;
  }

  PaintedLine& pad_to(std::size_t column) {
    column = std::min(column, columns_);
    text_.append(std::max(column, used_) - used_, ' ');
    used_ = std::max(column, used_);
    return *this;
  }

  std::size_t used() const { return used_; }
  std::string text() const { return text_.substr(0, text_.find_last_not_of(' ') + 1); }

 private:
  std::size_t columns_;
  bool in_colour_;
  std::size_t used_ = 0;
  std::string text_;
};

}  // namespace jobwarden
