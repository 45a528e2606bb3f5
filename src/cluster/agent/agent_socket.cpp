#include "cluster/agent/agent_socket.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/os/clock.hpp"
#include "base/os/environment.hpp"
#include "model/spool/spool_format.hpp"

namespace jobwarden {
namespace {

constexpr const char* kSocketName = "agent.sock";
constexpr std::string_view kAskForCounters = "release counters";
constexpr std::string_view kCountersReleased = "released";
constexpr std::string_view kAskForCapper = "cap power";
constexpr std::string_view kCapperStarted = "capping";
constexpr std::size_t kLongestMessage = 64 << 10;
// So that no user can crowd out the others, or push the node's samples out of the spool.
constexpr std::ptrdiff_t kCallersPerUser = 512;
constexpr std::size_t kBytesPerUserAndMinute = 256 << 10;

/// Binds or connects by way of the folder's descriptor, since an address holds only 107 bytes.
Descriptor open_socket(const Path& folder, int (*attach)(int, const sockaddr*, socklen_t)) {
  const Descriptor parent(::open(folder.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (!parent) return {};
  Descriptor socket(::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  sockaddr_un address{.sun_family = AF_UNIX};
  fmt::format_to(address.sun_path, "/proc/self/fd/{}/{}", parent.get(), kSocketName);
  if (attach(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0) return {};
  return socket;
}

bool send_message(const Descriptor& socket, std::string_view message) {
  return ::send(socket.get(), message.data(), message.size(), MSG_NOSIGNAL) >= 0;
}

/// Empty if the other end has gone; nothing if it has yet to speak.
std::optional<std::string> receive_message(const Descriptor& socket) {
  std::string message(kLongestMessage, '\0');
  const auto size = ::recv(socket.get(), message.data(), message.size(), 0);
  if (size < 0 && (errno == EAGAIN || errno == EINTR)) return std::nullopt;
  return message.substr(0, std::max<ssize_t>(size, 0));
}

std::string name_of_user(uid_t user) {
  const auto account = find_account(user);
  return account ? account->name : std::to_string(user);
}

}  // namespace

bool agent_listens(const HostSpool& spool) {
  return static_cast<bool>(open_socket(spool.folder(), ::connect));
}

bool tell_agent(const HostSpool& spool, const JobNotice& notice) {
  const Descriptor socket = open_socket(spool.folder(), ::connect);
  return socket && send_message(socket, encode(notice));
}

Result<Descriptor> borrow_counters(const HostSpool& spool) {
  Descriptor socket = open_socket(spool.folder(), ::connect);
  if (!socket) return socket;
  if (!send_message(socket, kAskForCounters) ||
      !wait_readable({socket.get()}, std::chrono::seconds(10)))
    return because("the node's agent does not answer");
  if (receive_message(socket) != kCountersReleased) return because("the node's agent keeps them");
  return socket;
}

Result<Descriptor> reach_capper(const HostSpool& spool) {
  Descriptor socket = open_socket(spool.folder(), ::connect);
  if (!socket || !send_message(socket, kAskForCapper) ||
      !wait_readable({socket.get()}, std::chrono::seconds(5)) ||
      receive_message(socket) != kCapperStarted)
    return because("no agent caps power");
  return socket;
}

AgentSocket::AgentSocket(const HostSpool& spool, bool lends_counters, AgentCappers* cappers)
    : path_(spool.folder() / kSocketName), lends_counters_(lends_counters), cappers_(cappers) {
  ::unlink(path_.c_str());
  listener_ = open_socket(spool.folder(), ::bind);
  if (!listener_ || ::chmod(path_.c_str(), 0666) != 0 || ::listen(listener_.get(), SOMAXCONN) != 0)
    throw Failure("cannot listen on {}: {}", path_.string(), error_text());
}

AgentSocket::~AgentSocket() { ::unlink(path_.c_str()); }

std::vector<int> AgentSocket::descriptors() const {
  std::vector<int> all{listener_.get()};
  for (const Caller& caller : callers_) all.push_back(caller.socket.get());
  return all;
}

bool AgentSocket::counters_are_lent() const {
  return std::ranges::any_of(callers_, &Caller::has_counters);
}

void AgentSocket::accept_callers() {
  for (int turn = 0; turn < kCallersPerUser / 4; ++turn) {
    Descriptor socket(::accept4(listener_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
    ucred peer{};
    socklen_t size = sizeof peer;
    if (!socket || ::getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return;
    if (std::ranges::count(callers_, peer.uid, &Caller::user) < kCallersPerUser)
      callers_.push_back({std::move(socket), peer.uid});
  }
}

std::vector<JobNotice> AgentSocket::serve(const std::function<void(const std::string&)>& release) {
  accept_callers();
  std::vector<JobNotice> notices;
  for (Caller& caller : callers_) {
    const auto message = receive_message(caller.socket);
    if (!message) continue;
    if (*message == kAskForCounters && lends_counters_ && !caller.has_counters) {
      release(name_of_user(caller.user));
      caller.has_counters = true;
      send_message(caller.socket, kCountersReleased);
      continue;
    }
    if (*message == kAskForCapper && cappers_ != nullptr &&
        cappers_->start_for(caller.socket.get(), caller.user))
      send_message(caller.socket, kCapperStarted);
    if (auto notice = vet(*message, caller.user)) notices.push_back(*std::move(notice));
    caller.socket = {};
  }
  std::erase_if(callers_, [](const Caller& caller) { return !caller.socket; });
  return notices;
}

std::optional<JobNotice> AgentSocket::vet(const std::string& message, uid_t user) {
  if (monotonic_now() >= minute_ends_) {
    bytes_this_minute_.clear();
    minute_ends_ = monotonic_now() + std::chrono::minutes(1);
  }
  bytes_this_minute_[user] += message.size();
  if (bytes_this_minute_[user] > kBytesPerUserAndMinute) return std::nullopt;
  try {
    auto notices = decode_all<JobNotice>(message);
    if (notices.size() != 1) return std::nullopt;
    notices.front().witness = Witness::run;
    notices.front().user = name_of_user(user);
    return std::move(notices.front());
  } catch (const Failure&) {
    return std::nullopt;  // From a later version of `run`.
  }
}

}  // namespace jobwarden
