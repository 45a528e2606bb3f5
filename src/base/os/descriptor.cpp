#include "base/os/descriptor.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <system_error>
#include <vector>

namespace jobwarden {

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

std::string error_text(int error) { return std::generic_category().message(error); }

Result<void> write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const auto written = ::write(descriptor, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(written);
    } else if (errno == EAGAIN) {
      // A job can leave a stream that we share with it non-blocking.
      pollfd writable{descriptor, POLLOUT, 0};
      ::poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      return because("{}", error_text());
    }
  }
  return {};
}

Result<std::string> read_all(int descriptor) {
  std::string bytes;
  std::array<char, 16384> buffer;
  while (true) {
    const auto count = ::read(descriptor, buffer.data(), buffer.size());
    if (count == 0) return bytes;
    if (count > 0) {
      bytes.append(buffer.data(), count);
    } else if (errno != EINTR) {
      return because("{}", error_text());
    }
  }
}

bool wait_readable(std::span<const int> descriptors, std::optional<Duration> limit) {
  std::vector<pollfd> watched;
  watched.reserve(descriptors.size());
  for (const int descriptor : descriptors) watched.push_back({descriptor, POLLIN, 0});
  const auto nanos = std::max(limit.value_or(Duration::zero()), Duration::zero()).count();
  const timespec timeout{nanos / 1'000'000'000, nanos % 1'000'000'000};
  return ::ppoll(watched.data(), watched.size(), limit ? &timeout : nullptr, nullptr) > 0;
}

void fill_standard_streams() {
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; ++stream) {
    if (::fcntl(stream, F_GETFD) < 0) ::open("/dev/null", O_RDWR);
  }
}

}  // namespace jobwarden
