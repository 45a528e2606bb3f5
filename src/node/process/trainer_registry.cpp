#include "node/process/trainer_registry.hpp"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <csignal>
#include <cstddef>

#include "base/core/text.hpp"

namespace jobwarden {
namespace {

constexpr std::size_t kLongestMessage = 32'768;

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

std::pair<std::string_view, std::string_view> first_word_and_rest(std::string_view text) {
  text = trim(text);
  const auto end = std::min(text.find(' '), text.size());
  return {text.substr(0, end), trim(text.substr(end))};
}

void send_to(const Descriptor& connection, std::string_view message) {
  ::send(connection.get(), message.data(), message.size(), MSG_NOSIGNAL);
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
    std::array<char, kLongestMessage> bytes;
    const auto count = ::recv(rank.connection.get(), bytes.data(), bytes.size(), 0);
    // A peer that closed with our request unread gives this once, ahead of its last messages.
    if (count < 0 && errno == ECONNRESET) continue;
    if (count < 0 && errno == EAGAIN) return;
    const auto [word, text] =
        first_word_and_rest({bytes.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0))});
    hear(rank, word, text);
  }
}

void TrainerRegistry::hear(Rank& rank, std::string_view word, std::string_view text) {
  if (word.empty() || word == "leave") {
    rank.connection = {};
  } else if (word == "register") {
    rank.local_ranks = std::max(1, parse_number<int>(text).value_or(1));
    news_.resumes = std::max(news_.resumes, HelperNews::Resumes::as_asked);
    news_.exception = news_.message = "";
  } else if (word == "saved") {
    rank.saved = parse_number<int>(text).value_or(0);
  } else if (word == "failed") {
    const auto [number, reason] = first_word_and_rest(text);
    if (parse_number<int>(number) == request_ && !failure_) failure_ = printable(reason);
  } else if (word == "begin") {
    count_training(rank, text);
  } else if (word == "exception") {
    note_exception(rank.process, text);
    // It waits for this, because we could not tell whose it was once it is gone.
    if (rank.local_ranks == 0) rank.connection = {};
  } else {
    hear_of_training(rank, word, text);
  }
}

void TrainerRegistry::hear_of_training(Rank& rank, std::string_view word, std::string_view text) {
  using Resumes = HelperNews::Resumes;
  if (word == "working") {
    news_.working = true;
  } else if (word == "step" || word == "saving") {
    pulse_ = word == "saving";
  } else if (word == "stacks") {
    rank.stacks_signal = parse_number<int>(text).value_or(0);
  } else if (word == "anew") {
    news_.starts_over = true;
  } else if (word == "apart") {
    const auto [guards, group] = first_word_and_rest(text);
    news_.apart = true;
    news_.guards = parse_number<int>(guards).value_or(0);
    news_.group =
        std::ranges::all_of(group, [](unsigned char c) { return std::isalnum(c); }) ? group : "";
  } else if (word == "resumes") {
    news_.resumes = text == "as-typed" ? Resumes::as_typed : Resumes::as_asked;
  } else if (word == "inexact") {
    note_inexact(text);
  } else if (word == "checkpoint") {
    news_.checkpoint = text;
  } else if (word == "uses") {
    for (const auto file : split(text, '\n')) news_.new_files.emplace_back(file);
  }
}

void TrainerRegistry::note_exception(ProcessId process, std::string_view type_and_message) {
  // The other ranks fail next, because this one has gone.
  if (!news_.exception.empty() && process != raiser_) return;
  const auto [type, message] = first_word_and_rest(type_and_message);
  raiser_ = process;
  news_.exception = printable(type.substr(0, 100));
  news_.message = printable(message.substr(0, 500));
}

void TrainerRegistry::count_training(const Rank& rank, std::string_view rank_and_kind) {
  const int alike = trainings_[std::string(rank_and_kind)]++;
  const int in_all = trainings_[std::string(first_word_and_rest(rank_and_kind).first)]++;
  send_to(rank.connection, fmt::format("begun {} {}", alike, in_all));
}

void TrainerRegistry::note_inexact(std::string_view reason) {
  if (news_.inexact.empty())
    news_.inexact = reason.empty() ? "a helper says so" : printable(reason);
}

std::optional<HelperNews> TrainerRegistry::take_news() {
  news_.registered = !trainers().empty();
  if (news_ == told_) return std::nullopt;
  HelperNews news = news_;
  news_.new_files.clear();
  told_ = news_;
  return news;
}

void TrainerRegistry::clear() {
  ranks_.clear();
  trainings_.clear();
  pulse_.reset();
  news_ = told_ = {};
}

void TrainerRegistry::new_request() {
  ++request_;
  failure_.reset();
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

void TrainerRegistry::have_stacks_printed() const {
  for (const Rank& rank : ranks_) {
    const int signal = rank.stacks_signal;
    if (rank.connection && signal > 0 && signal < NSIG &&
        (caught_signals(rank.process.pid) & signal_bit(signal)) != 0)
      send_signal(rank.process, signal);
  }
}

void TrainerRegistry::ask(bool signal_follows) {
  for (Rank& rank : ranks_) {
    if (!rank.connection || rank.local_ranks == 0 || rank.asked == request_) continue;
    if (signal_follows) send_to(rank.connection, "ending");
    send_to(rank.connection, fmt::format("save {}", request_));
    rank.asked = request_;
  }
}

void TrainerRegistry::let_go() {
  for (const Rank& rank : ranks_) {
    if (rank.connection && rank.asked == request_)
      send_to(rank.connection, fmt::format("go {}", request_));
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
