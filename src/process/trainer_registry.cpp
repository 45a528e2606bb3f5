#include "process/trainer_registry.hpp"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstddef>

#include "core/text.hpp"

namespace jobwarden {
namespace {

Descriptor listen_on(const std::string& name) {
  Descriptor socket(::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  sockaddr_un address{.sun_family = AF_UNIX};
  const auto length = name.copy(&address.sun_path[1], sizeof address.sun_path - 1);
  const auto size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + length);
  const bool listening = ::bind(socket.get(), reinterpret_cast<sockaddr*>(&address), size) == 0 &&
                         ::listen(socket.get(), SOMAXCONN) == 0;
  return listening ? std::move(socket) : Descriptor();
}

/// Anybody on the machine can connect to an abstract socket, but only the job may take part.
std::optional<ProcessId> job_process_behind(int connection) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (::getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return std::nullopt;
  const auto process = read_process(peer.pid);
  for (auto above = process; process && above; above = read_process(above->parent)) {
    if (above->parent == ::getpid()) return process->id;
  }
  return std::nullopt;
}

}  // namespace

TrainerRegistry::TrainerRegistry(const std::string& address) : listener_(listen_on(address)) {}

std::vector<int> TrainerRegistry::descriptors() const {
  std::vector<int> found{listener_.get()};
  for (const Rank& rank : ranks_) found.push_back(rank.connection.get());
  return found;
}

void TrainerRegistry::accept_new() {
  // A few at a time, so that a flood of strangers cannot keep the keeper from its work.
  for (int accepted = 0; accepted < 64; ++accepted) {
    Descriptor connection(
        ::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (!connection) return;
    if (const auto process = job_process_behind(connection.get())) {
      ranks_.push_back({std::move(connection), *process});
    }
  }
}

void TrainerRegistry::read_messages(Rank& rank) {
  while (rank.connection) {
    std::array<char, 64> bytes{};
    const auto count = ::recv(rank.connection.get(), bytes.data(), bytes.size(), 0);
    // A peer that closed with our request unread gives this once, ahead of its last messages.
    if (count < 0 && errno == ECONNRESET) continue;
    if (count < 0 && errno == EAGAIN) return;
    const auto message =
        words({bytes.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0))});
    if (message.empty() || message.front() == "leave") {
      rank.connection = {};
    } else if (message.front() == "register") {
      rank.local_ranks = std::max(1, parse_number<int>(message.back()).value_or(1));
    } else if (message.front() == "saved") {
      rank.saved = parse_number<int>(message.back()).value_or(0);
    }
  }
}

void TrainerRegistry::update() {
  accept_new();
  for (Rank& rank : ranks_) {
    // Its forked workers can hold a dead trainer's connection open.
    const bool alive = rank.connection && is_alive(rank.process);
    read_messages(rank);
    if (!alive) rank.connection = {};
  }
  // One that left during this request stays, as saved or as missing.
  ranks_.remove_if([&](const Rank& rank) {
    return !rank.connection && (rank.asked == 0 || rank.asked != request_);
  });
}

std::set<ProcessId> TrainerRegistry::trainers() const {
  std::set<ProcessId> found;
  for (const Rank& rank : ranks_) {
    if (rank.connection && rank.local_ranks > 0) found.insert(rank.process);
  }
  return found;
}

void TrainerRegistry::ask() {
  const std::string message = fmt::format("save {}", request_);
  for (Rank& rank : ranks_) {
    if (!rank.connection || rank.local_ranks == 0 || rank.asked == request_) continue;
    ::send(rank.connection.get(), message.data(), message.size(), MSG_NOSIGNAL);
    rank.asked = request_;
  }
}

bool TrainerRegistry::all_saved() const {
  int expected = 1;
  int saved = 0;
  for (const Rank& rank : ranks_) {
    if (rank.local_ranks == 0 || (!rank.connection && rank.asked != request_)) continue;
    if (rank.saved != request_) return false;
    expected = std::max(expected, rank.local_ranks);
    ++saved;
  }
  return saved >= expected;
}

}  // namespace jobwarden
