#include "base/os/helper_process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>

#include "base/core/text.hpp"
#include "base/os/files.hpp"

namespace jobwarden {
namespace {

// Not "jobwarden": `killall -9 jobwarden` must leave the keeper to end the job in order.
std::string process_name(const std::string& role) { return "jw-" + role; }

}  // namespace

HelperProcess start_helper(const std::string& role, SpawnOptions options) {
  auto [ours, theirs] = Channel::make_pair();
  options.argv = {process_name(role), "--internal-" + role, std::to_string(theirs.descriptor())};
  options.passed.push_back(theirs.descriptor());
  // Schedulers signal every process of a job. Only the supervisor may act on that.
  options.block_signals = true;
  options.own_group = true;
  auto child = spawn(options);
  if (!child) {
    throw Failure("cannot start the {} ({}): {}", role, options.program, error_text(child.error()));
  }
  return {*std::move(child), std::move(ours)};
}

Channel become_helper(const std::string& role, const std::string& channel_number) {
  const int number = parse_number<int>(channel_number).value_or(-1);
  if (::fcntl(number, F_SETFD, FD_CLOEXEC) != 0) throw Failure("the {} has no channel", role);
  ::prctl(PR_SET_NAME, process_name(role).c_str());
  return Channel(Descriptor(number));
}

void close_other_descriptors(std::initializer_list<int> kept) {
  for (const int number : numbered_entries("/proc/self/fd")) {
    if (number > STDERR_FILENO && std::ranges::find(kept, number) == kept.end()) ::close(number);
  }
}

}  // namespace jobwarden
