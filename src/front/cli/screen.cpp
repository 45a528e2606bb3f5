#include "front/cli/screen.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <array>

#include "base/os/descriptor.hpp"
#include "base/os/environment.hpp"
#include "front/cli/output.hpp"

namespace jobwarden {
namespace {

winsize window_size() {
  winsize size{};
  if (::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col == 0 || size.ws_row == 0)
    return {.ws_row = 24, .ws_col = 80};
  return size;
}

}  // namespace

bool Screen::is_available() {
  const pid_t foreground = ::tcgetpgrp(STDOUT_FILENO);
  return ::isatty(STDOUT_FILENO) != 0 && variable("TERM") != "dumb" &&
         (foreground <= 0 || foreground == ::getpgrp());
}

FrameStyle Screen::style_of_output() {
  return {.columns = window_size().ws_col, .in_colour = wants_colour(STDOUT_FILENO)};
}

Screen::Screen() {
  if (termios modes{}; ::tcgetattr(STDIN_FILENO, &modes) == 0) {
    old_modes_ = modes;
    modes.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO);
    modes.c_cc[VMIN] = 1;
    ::tcsetattr(STDIN_FILENO, TCSANOW, &modes);
  }
  // The second screen, no cursor, and no wrapping.
  std::ignore = write_all(STDOUT_FILENO, "\x1b[?1049h\x1b[?25l\x1b[?7l");
}

Screen::~Screen() {
  std::ignore = write_all(STDOUT_FILENO, "\x1b[?7h\x1b[?25h\x1b[?1049l");
  if (old_modes_) ::tcsetattr(STDIN_FILENO, TCSANOW, &*old_modes_);
}

FrameStyle Screen::style() {
  FrameStyle style = style_of_output();
  style.rows = window_size().ws_row;
  return style;
}

void Screen::draw(const std::vector<std::string>& lines) {
  std::string text = shown_ ? "" : "\x1b[2J";
  std::vector<std::string> before = shown_.value_or(std::vector<std::string>());
  before.resize(std::max(before.size(), lines.size()));
  for (std::size_t row = 0; row < before.size(); ++row) {
    const std::string_view line = row < lines.size() ? std::string_view(lines[row]) : "";
    if (line != before[row]) text += fmt::format("\x1b[{}H\x1b[K{}", row + 1, line);
  }
  shown_ = lines;
  or_throw(write_all(STDOUT_FILENO, text));
}

int Screen::keys() const { return old_modes_ ? STDIN_FILENO : -1; }

bool Screen::is_asked_to_quit() const {
  if (!wait_readable({keys()}, Duration::zero())) return false;
  std::array<char, 64> bytes{};
  const auto count = ::read(keys(), bytes.data(), bytes.size());
  return count <= 0 ||
         std::string_view(bytes.data(), static_cast<std::size_t>(count)).find_first_of("qQ\x04") !=
             std::string_view::npos;
}

}  // namespace jobwarden
