#pragma once

#include <cerrno>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "base/core/result.hpp"
#include "base/core/time.hpp"

namespace jobwarden {

/// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_ = -1;
};

std::string error_text(int error = errno);

Result<void> write_all(int descriptor, std::string_view bytes);
Result<std::string> read_all(int descriptor);

/// Waits until one of the descriptors is readable or closed. Negative ones are skipped. Returns
/// false on a time-out or a signal.
bool wait_readable(std::span<const int> descriptors, std::optional<Duration> limit);
inline bool wait_readable(std::initializer_list<int> descriptors, std::optional<Duration> limit) {
  return wait_readable(std::span(descriptors), limit);
}

/// Opens /dev/null on a closed standard stream, so that no file of ours takes its number.
void fill_standard_streams();

}  // namespace jobwarden
