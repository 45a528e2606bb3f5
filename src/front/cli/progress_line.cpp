#include "front/cli/progress_line.hpp"

#include <unistd.h>

#include "base/core/text.hpp"
#include "front/cli/output.hpp"

namespace jobwarden {
namespace {

constexpr Duration kEvery = std::chrono::milliseconds(250);
constexpr std::string_view kClearLine = "\r\x1b[K";

}  // namespace

ProgressLine::ProgressLine()
    : next_at_(::isatty(STDERR_FILENO) != 0 ? monotonic_now() + kEvery : Duration::max()) {}

void ProgressLine::clear() {
  if (std::exchange(shown_, false)) print_error(kClearLine);
}

void ProgressLine::show(const std::string& name, double share) {
  if (monotonic_now() < next_at_) return;
  next_at_ = monotonic_now() + kEvery;
  shown_ = true;
  print_error(fmt::format("{}Reading {}: {:.0f} %", kClearLine, excerpt(name), 100 * share));
}

}  // namespace jobwarden
