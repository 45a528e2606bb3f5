#include "node/sources/perf_group.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <cmath>

namespace jobwarden {
namespace {

// The places in the answer to read(), which begins with the number of events.
constexpr std::size_t kEnabledWord = 1;
constexpr std::size_t kRunningWord = 2;
constexpr std::size_t kFirstCountWord = 3;

}  // namespace

int perf_event_open(perf_event_attr& attributes, pid_t pid, int cpu, int leader) {
  const auto result =
      ::syscall(SYS_perf_event_open, &attributes, pid, cpu, leader, PERF_FLAG_FD_CLOEXEC);
  return result < 0 ? -errno : static_cast<int>(result);
}

int PerfGroup::open(const PerfOpen& open) {
  std::vector<Descriptor> opened;
  for (const Event& event : events_) {
    perf_event_attr attributes{};
    attributes.size = sizeof attributes;
    attributes.type = event.type;
    attributes.config = event.config[0];
    attributes.config1 = event.config[1];
    attributes.config2 = event.config[2];
    attributes.read_format =
        PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    attributes.exclude_kernel = attributes.exclude_hv = place_.user_only;
    // The keeper never executes anything again, so only its descendants are counted.
    attributes.inherit = place_.process > 0;
    attributes.disabled = attributes.enable_on_exec = place_.process > 0 && opened.empty();
    const int descriptor =
        open(attributes, place_.process, place_.cpu, opened.empty() ? -1 : opened.front().get());
    if (descriptor < 0) return -descriptor;
    opened.emplace_back(descriptor);
  }
  descriptors_ = std::move(opened);
  words_.assign(kFirstCountWord + events_.size(), 0);
  taken_ = {};
  for (Event& event : events_) event.raw = 0;
  return 0;
}

int PerfGroup::restart(const PerfOpen& open) {
  descriptors_.clear();
  for (Event& event : events_) event.scaled = 0;
  return this->open(open);
}

std::optional<PerfGroup::Times> PerfGroup::read() {
  if (descriptors_.empty()) return std::nullopt;
  const std::uint64_t enabled_before = words_[kEnabledWord];
  const auto size = static_cast<ssize_t>(words_.size() * sizeof words_.front());
  // When its CPU goes offline, a group falls apart and its clock stops. A process's clock also
  // stands still while it sleeps.
  if (::read(descriptors_.front().get(), words_.data(), size) != size ||
      (is_on_a_cpu() && words_[kEnabledWord] == enabled_before)) {
    return std::nullopt;
  }
  return Times{words_[kEnabledWord] - taken_.enabled, words_[kRunningWord] - taken_.running};
}

bool PerfGroup::take(long double scale) {
  const auto rise_of = [&](std::size_t at) {
    return static_cast<long double>(words_[kFirstCountWord + at] - events_[at].raw) * scale;
  };
  // A count that went down shows as about 1.8e19.
  for (std::size_t at = 0; at < events_.size(); ++at) {
    if (rise_of(at) >= 0x1p62L) return false;
  }
  for (std::size_t at = 0; at < events_.size(); ++at) {
    events_[at].scaled += static_cast<std::uint64_t>(std::llround(rise_of(at)));
    events_[at].raw = words_[kFirstCountWord + at];
  }
  taken_ = {words_[kEnabledWord], words_[kRunningWord]};
  return true;
}

}  // namespace jobwarden
