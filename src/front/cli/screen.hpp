#pragma once

#include <termios.h>

#include <optional>
#include <string>
#include <vector>

#include "analysis/report/watch_frame.hpp"

namespace jobwarden {

/// The terminal's whole window, with keys read as they are typed. All is put back afterwards.
class Screen {
 public:
  /// Whether standard output is a terminal that can do this, and we are in its foreground.
  static bool is_available();
  /// Of standard output, with as many rows as it takes.
  static FrameStyle style_of_output();

  Screen();
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;
  ~Screen();

  static FrameStyle style();
  /// Sends only the lines that have changed.
  void draw(const std::vector<std::string>& lines);
  /// After a resize, when the terminal has moved the lines around.
  void forget() { shown_.reset(); }

  /// Readable when a key was pressed. Negative without a keyboard.
  int keys() const;
  /// Reads the keys.
  bool is_asked_to_quit() const;

 private:
  std::optional<termios> old_modes_;
  std::optional<std::vector<std::string>> shown_;
};

}  // namespace jobwarden
