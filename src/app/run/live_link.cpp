#include "app/run/live_link.hpp"

#include <sys/inotify.h>

#include <algorithm>
#include <map>
#include <thread>

#include "base/os/background.hpp"
#include "base/os/clock.hpp"

namespace jobwarden {
namespace {

using namespace std::chrono_literals;

/// Passes each errand on once.
class ErrandTaker {
 public:
  ErrandTaker(const LiveFolder& folder, Mailbox<Errand>& box) : folder_(folder), box_(box) {}

  /// Returns whether somebody is waiting for more than a status.
  bool look() {
    constexpr Duration kLongestWait = 24h;
    std::map<std::string, Duration> present;
    bool is_awaited = false;
    for (const Errand& errand : folder_.errands()) {
      const auto known = taken_.find(errand.name);
      if (known == taken_.end()) box_.post(errand);
      const Duration taken_at = known == taken_.end() ? monotonic_now() : known->second;
      present[errand.name] = taken_at;
      const bool is_show = errand.kind == ErrandKind::show;
      is_awaited = is_awaited || !is_show;
      // Whoever left it may have been killed.
      if (monotonic_now() - taken_at > (is_show ? 1min : kLongestWait))
        folder_.withdraw(errand.name);
    }
    taken_ = std::move(present);
    return is_awaited;
  }

 private:
  const LiveFolder& folder_;
  Mailbox<Errand>& box_;
  std::map<std::string, Duration> taken_;
};

void attend_folder(const LiveFolder& folder, Duration interval, Mailbox<RunStatus>& statuses,
                   Mailbox<Errand>& errands, Mailbox<bool>& end) {
  if (!make_private_folder(folder.path())) return;
  // It does not see what other hosts write, so we also look now and then.
  const Descriptor changes(::inotify_init1(IN_CLOEXEC | IN_NONBLOCK));
  ::inotify_add_watch(changes.get(), folder.path().c_str(), IN_CREATE);
  ErrandTaker taker(folder, errands);
  const auto attend = [&] {
    for (const RunStatus& status : statuses.take_all()) std::ignore = folder.write(status);
    std::ignore = read_all(changes.get());
    return taker.look();
  };
  while (end.take_all().empty()) {
    attend();
    wait_readable({statuses.descriptor(), changes.get(), end.descriptor()}, interval);
  }
  const Duration deadline = monotonic_now() + 2s;
  while (attend() && monotonic_now() < deadline) std::this_thread::sleep_for(10ms);
  std::error_code ignored;
  std::filesystem::remove_all(folder.path(), ignored);
}

}  // namespace

LiveLink::~LiveLink() {
  end_->post(true);
  if (thread_.valid()) ready_within(thread_, 3s);
}

void LiveLink::open(const Path& spool, int tasks) {
  const auto interval = std::clamp<Duration>(tasks * 5ms, 1s, 10s);
  thread_ =
      in_background([folder = LiveFolder(spool), interval, statuses = statuses_, errands = errands_,
                     end = end_] { attend_folder(folder, interval, *statuses, *errands, *end); });
}

}  // namespace jobwarden
