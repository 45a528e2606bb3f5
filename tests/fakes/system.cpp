// Preloaded into the program, to stand in for what a test cannot ask of the kernel.
//
// FAKE_WALL_OFFSET  A file with the seconds by which the wall clock is ahead.
// FAKE_FILE_SYSTEM  The magic number of every file system.
// FAKE_PARENT       The parent of the one process to which the next two apply.
// FAKE_CALL_LOG     A file that gets the name of each call that changes a file or sends a message.
// FAKE_KILL_AFTER   The number of the call after which this process gets SIGKILL.

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>

namespace {

long number_in(const char* variable) {
  const char* text = std::getenv(variable);
  return text == nullptr ? 0 : std::strtol(text, nullptr, 0);
}

const char* const kWallOffset = std::getenv("FAKE_WALL_OFFSET");
const long kFileSystem = number_in("FAKE_FILE_SYSTEM");
const long kKillAfter = number_in("FAKE_KILL_AFTER");
const char* const kCallLog = std::getenv("FAKE_CALL_LOG");
// Not the helpers or the job, which inherit the variables.
const bool kIsCounted = number_in("FAKE_PARENT") == ::getppid();
std::atomic<long> calls;

void count_call(const char* name) {
  if (!kIsCounted) return;
  const int error = errno;
  if (kCallLog != nullptr) {
    std::array<char, 32> line{};
    const int size = std::snprintf(line.data(), line.size(), "%s\n", name);
    const int log = ::open(kCallLog, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    ::syscall(SYS_write, log, line.data(), size);
    ::close(log);
  }
  if (++calls == kKillAfter) ::kill(::getpid(), SIGKILL);
  errno = error;
}

template <class Function>
Function* original(const char* name) {
  return reinterpret_cast<Function*>(::dlsym(RTLD_NEXT, name));
}

template <class Result, class... Arguments>
Result counted(const char* name, Arguments... arguments) {
  const Result result = original<Result(Arguments...)>(name)(arguments...);
  count_call(name);
  return result;
}

long wall_offset() {
  std::array<char, 32> text{};
  const int file = ::open(kWallOffset, O_RDONLY | O_CLOEXEC);
  const bool was_read = ::read(file, text.data(), text.size() - 1) > 0;
  ::close(file);
  return was_read ? std::strtol(text.data(), nullptr, 10) : 0;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

int clock_gettime(clockid_t clock, timespec* time) noexcept {
  const auto result = static_cast<int>(::syscall(SYS_clock_gettime, clock, time));
  if (clock == CLOCK_REALTIME && kWallOffset != nullptr) time->tv_sec += wall_offset();
  return result;
}

int statfs(const char* path, struct statfs* status) noexcept {
  const int result = original<int(const char*, struct statfs*)>("statfs")(path, status);
  if (kFileSystem != 0) status->f_type = kFileSystem;
  return result;
}

ssize_t write(int file, const void* bytes, size_t size) {
  return counted<ssize_t>("write", file, bytes, size);
}
ssize_t pwrite64(int file, const void* bytes, size_t size, off64_t at) {
  return counted<ssize_t>("pwrite64", file, bytes, size, at);
}
ssize_t send(int socket, const void* bytes, size_t size, int flags) {
  return counted<ssize_t>("send", socket, bytes, size, flags);
}
int fsync(int file) { return counted<int>("fsync", file); }
int fdatasync(int file) { return counted<int>("fdatasync", file); }
int unlink(const char* path) noexcept { return counted<int>("unlink", path); }
int rename(const char* from, const char* to) noexcept { return counted<int>("rename", from, to); }
int renameat(int from_folder, const char* from, int to_folder, const char* to) noexcept {
  return counted<int>("renameat", from_folder, from, to_folder, to);
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
