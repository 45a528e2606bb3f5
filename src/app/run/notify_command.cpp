#include "app/run/notify_command.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <array>

#include "base/core/text.hpp"
#include "base/os/spawn.hpp"

namespace jobwarden {

Result<void> run_notify_command(const std::string& command, const Notification& notification) {
  constexpr Duration kPatience = std::chrono::minutes(1);
  // Unlike pipes, these hold up neither side, and stay when we are gone.
  const Descriptor input(::memfd_create("jobwarden-notification", MFD_CLOEXEC));
  const Descriptor output(::memfd_create("jobwarden-notify-output", MFD_CLOEXEC));
  if (auto written = write_all(input.get(), notification.json); !written) return written;
  ::lseek(input.get(), 0, SEEK_SET);

  Environment environment = current_environment();
  environment["JOBWARDEN_EVENT"] = notification.event;
  environment["JOBWARDEN_MESSAGE"] = notification.text;
  auto child = spawn({.program = "/bin/sh",
                      .argv = {"sh", "-c", command},
                      .own_group = true,
                      .output = output.get(),
                      .input = input.get(),
                      .environment = environment});
  if (!child) return because("it could not be started: {}", error_text(child.error()));
  const auto status = child->wait(kPatience);
  if (!status) return because("it was killed after {}", format_duration(kPatience));
  if (exit_code_of(*status) == 0) return {};

  std::array<char, 200> bytes{};
  const auto count = std::max<ssize_t>(0, ::pread(output.get(), bytes.data(), bytes.size(), 0));
  const auto said = split(trim({bytes.data(), static_cast<std::size_t>(count)}), '\n').front();
  return because("exit {}{}{}", exit_code_of(*status), said.empty() ? "" : ": ", said);
}

}  // namespace jobwarden
