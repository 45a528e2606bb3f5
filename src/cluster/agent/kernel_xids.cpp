#include "cluster/agent/kernel_xids.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>

#include "base/core/text.hpp"
#include "base/os/background.hpp"
#include "base/os/clock.hpp"

namespace jobwarden {
namespace {

Descriptor open_kernel_log(const Path& sysroot) {
  return Descriptor(::open((sysroot / "dev/kmsg").c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
}

/// Reads the lines that are there. False if no more will come.
bool read_kernel_log(int log, const std::function<void(KernelXid)>& take) {
  while (true) {
    std::array<char, 8192> bytes;
    const auto count = ::read(log, bytes.data(), bytes.size());
    // EPIPE means that lines were overwritten before we came to them.
    if (count < 0 && errno == EPIPE) continue;
    if (count <= 0) return count < 0 && errno == EAGAIN;
    for (const auto line : ended_lines({bytes.data(), static_cast<std::size_t>(count)})) {
      if (auto xid = parse_kernel_line(line)) take(*std::move(xid));
    }
  }
}

void follow_kernel_log(int log, Mailbox<KernelXid>& found, Mailbox<bool>& stop) {
  const auto post = [&](KernelXid xid) {
    xid.seen_at = monotonic_now();
    found.post(std::move(xid));
  };
  for (bool goes_on = true; goes_on;
       goes_on = stop.take_all().empty() && read_kernel_log(log, post))
    wait_readable({log, stop.descriptor()}, std::nullopt);
}

}  // namespace

// As in "4,1042,8123456,-;NVRM: Xid (PCI:0000:3b:00): 79, pid=512, GPU has fallen off the bus."
std::optional<KernelXid> parse_kernel_line(std::string_view line) {
  constexpr std::string_view kStart = ";NVRM: Xid (";
  constexpr unsigned kKernelsLevels = 8;  // Lines that programs write have higher numbers.
  const auto level = parse_number<unsigned>(line.substr(0, line.find(',')));
  line.remove_prefix(std::min(line.find(';'), line.size()));
  if (!level || *level >= kKernelsLevels || !line.starts_with(kStart)) return std::nullopt;
  line.remove_prefix(kStart.size());
  if (line.starts_with("PCI:")) line.remove_prefix(4);
  const std::size_t end = line.find("): ");
  // More words in the brackets name a MIG instance.
  if (end == std::string_view::npos || line.find(' ') < end) return std::nullopt;
  const auto number = parse_number<unsigned>(split(line.substr(end + 3), ',').front());
  const auto fault = GpuFault::of_xid(number.value_or(0));
  if (!fault) return std::nullopt;
  return KernelXid{lower_case(split(line.substr(0, end), '.').front()), *fault};
}

std::vector<KernelXid> past_xids(const Path& sysroot) {
  std::vector<KernelXid> xids;
  read_kernel_log(open_kernel_log(sysroot).get(),
                  [&](KernelXid xid) { xids.push_back(std::move(xid)); });
  return xids;
}

KernelXids::KernelXids(Path sysroot) : sysroot_(std::move(sysroot)) {
  auto log = std::make_shared<Descriptor>(open_kernel_log(sysroot_));
  if (!*log) return;
  ::lseek(log->get(), 0, SEEK_END);
  start_detached(
      [log, found = found_, stop = stop_] { follow_kernel_log(log->get(), *found, *stop); });
}

std::vector<std::pair<std::string, KernelXid>> KernelXids::take() {
  for (const Path& folder : entries_of(sysroot_ / "proc/driver/nvidia/gpus")) {
    const std::string address = lower_case(folder.stem().native());
    if (uuids_.contains(address)) continue;
    const auto uuid = field_of(read_file(folder / "information").value_or(""), "GPU UUID");
    if (uuid && uuid->find('?') == std::string::npos) uuids_[address] = *uuid;
  }
  std::vector<std::pair<std::string, KernelXid>> xids;
  for (const KernelXid& xid : found_->take_all()) {
    if (uuids_.contains(xid.address)) xids.emplace_back(uuids_[xid.address], xid);
  }
  return xids;
}

}  // namespace jobwarden
