#include "node/process/sentinel_watch.hpp"

#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <memory>

#include "base/os/background.hpp"
#include "base/os/file_system.hpp"
#include "base/os/wire.hpp"

namespace jobwarden {
namespace {

// inotify does not see what other nodes write to a shared file system.
constexpr Duration kSentinelPoll = std::chrono::milliseconds(50);

using Stage = SentinelWatch::Stage;
using FileVersion = std::optional<std::array<std::int64_t, 3>>;

FileVersion version_of(const Path& path) {
  struct stat status{};
  if (::lstat(path.c_str(), &status) != 0) return std::nullopt;
  return {
      {static_cast<std::int64_t>(status.st_ino), status.st_ctim.tv_sec, status.st_ctim.tv_nsec}};
}

/// False if the owner has gone meanwhile.
Result<bool> await_turn(const FolderLock& lock, Channel& owner) {
  auto taken = lock.take_turn();
  if (taken.value_or(true)) return taken;
  owner.send(to_wire(SentinelWatch::Status{.stage = Stage::queued}));
  while (!taken.value_or(true)) {
    taken = lock.take_turn();
    // Also once it is ours: files are stamped by ticks, and the last job's must be older.
    if (wait_readable({owner.descriptor()}, kSentinelPoll)) return false;
  }
  return taken;
}

void watch(const Path& sentinel, const NameParts& arguments, Channel& owner) {
  const Path folder = sentinel.parent_path();
  // Before the lock, which must not wait while this closes: that takes milliseconds.
  const Descriptor changes(::inotify_init1(IN_CLOEXEC | IN_NONBLOCK));
  const auto usable = make_folder(folder).and_then([&] { return check_room(folder); });
  const FolderLock lock(folder);
  const auto turn = await_turn(lock, owner);
  if (!turn.value_or(true)) return;
  SentinelWatch::Status status{.stage = Stage::ready, .ready_at = lock.stamp()};
  if (lock.is_reserved_against(arguments))
    status.problem = fmt::format("another job resumes from what is in {}", folder.string());
  if (!usable || !turn) status.problem = usable ? turn.error().message : usable.error().message;
  ::unlink(sentinel.c_str());
  const FileVersion undeletable = version_of(sentinel);
  ::inotify_add_watch(changes.get(), folder.c_str(), IN_CREATE | IN_MOVED_TO | IN_ATTRIB);
  owner.send(to_wire(status));
  for (FileVersion now; !now || now == undeletable; now = version_of(sentinel)) {
    wait_readable({changes.get(), owner.descriptor()}, kSentinelPoll);
    std::ignore = read_all(changes.get());
    owner.receive();
    if (owner.closed()) return;
  }
  status.stage = Stage::appeared;
  status.appeared_at = time_of_writing(sentinel);
  status.content = read_start_of_file(sentinel, 1000);
  owner.send(to_wire(status));
  owner.await();
}

Channel start_watching(const Path& sentinel, const NameParts& arguments) {
  auto [ours, theirs] = Channel::make_pair();
  start_detached([sentinel, arguments, owner = std::make_shared<Channel>(std::move(theirs))] {
    watch(sentinel, arguments, *owner);
  });
  return std::move(ours);
}

}  // namespace

SentinelWatch::SentinelWatch(const Path& sentinel, const NameParts& arguments)
    : channel_(start_watching(sentinel, arguments)) {}

const SentinelWatch::Status& SentinelWatch::update() {
  while (const auto message = channel_.receive()) status_ = from_wire<Status>(*message);
  return status_;
}

}  // namespace jobwarden
