#include "process/sentinel_watch.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <memory>

#include "os/background.hpp"
#include "os/clock.hpp"
#include "os/file_system.hpp"
#include "os/wire.hpp"

namespace jobwarden {
namespace {

// inotify does not see what other nodes write to a shared file system.
constexpr Duration kSentinelPoll = std::chrono::milliseconds(50);

struct Preparation {
  bool has_room = true;
  std::optional<std::string> problem;

  void serialize(auto& archive) { archive(has_room, problem); }
};

using FileVersion = std::optional<std::array<std::int64_t, 3>>;

FileVersion version_of(const Path& path) {
  struct stat status{};
  if (::lstat(path.c_str(), &status) != 0) return std::nullopt;
  return {
      {static_cast<std::int64_t>(status.st_ino), status.st_ctim.tv_sec, status.st_ctim.tv_nsec}};
}

Result<void> take_turn(const Descriptor& folder, Duration patience, const Channel& owner) {
  const Duration deadline = monotonic_now() + patience;
  while (patience > Duration::zero() && ::flock(folder.get(), LOCK_EX | LOCK_NB) != 0 &&
         errno == EWOULDBLOCK) {
    if (wait_readable({owner.descriptor()}, kSentinelPoll) || monotonic_now() >= deadline) {
      return because(
          "another job is saving into the same folder and may acknowledge for this one; give each "
          "its own --checkpoint-dir");
    }
  }
  return {};
}

/// Sends a Preparation, and then an empty message on the sentinel.
void watch(const Path& sentinel, Duration patience, Channel& owner) {
  // Before the folder, whose lock must not wait while this closes: that takes milliseconds.
  const Descriptor changes(::inotify_init1(IN_CLOEXEC | IN_NONBLOCK));
  auto made = make_folder(sentinel.parent_path());
  const Descriptor folder(::open(sentinel.parent_path().c_str(), O_RDONLY | O_CLOEXEC));
  if (made) made = check_room(sentinel.parent_path());
  const bool has_room = made.has_value();
  if (made) made = take_turn(folder, patience, owner);
  ::unlink(sentinel.c_str());
  const FileVersion undeletable = version_of(sentinel);
  ::inotify_add_watch(changes.get(), sentinel.parent_path().c_str(),
                      IN_CREATE | IN_MOVED_TO | IN_ATTRIB);
  owner.send(to_wire(Preparation{has_room, made ? std::nullopt : std::optional(made.error())}));
  while (!owner.closed()) {
    if (const FileVersion now = version_of(sentinel); now && now != undeletable) {
      owner.send("");
      return;
    }
    wait_readable({changes.get(), owner.descriptor()}, kSentinelPoll);
    read_all(changes.get());
    owner.receive();
  }
}

Channel start_watching(const Path& sentinel, Duration patience) {
  auto [ours, theirs] = Channel::make_pair();
  start_detached([sentinel, patience, owner = std::make_shared<Channel>(std::move(theirs))] {
    watch(sentinel, patience, *owner);
  });
  return std::move(ours);
}

}  // namespace

SentinelWatch::SentinelWatch(const Path& sentinel, Duration patience)
    : channel_(start_watching(sentinel, patience)) {}

void SentinelWatch::update() {
  while (const auto message = channel_.receive()) {
    appeared_ = std::exchange(prepared_, true);
    if (appeared_) continue;
    auto preparation = from_wire<Preparation>(*message);
    has_room_ = preparation.has_room;
    problem_ = std::move(preparation.problem);
  }
}

}  // namespace jobwarden
