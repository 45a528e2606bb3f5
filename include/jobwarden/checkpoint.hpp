// The trainer's side of a pause, for a C++20 program of one process. There is nothing to link.
//
//   jobwarden::Checkpointer checkpoints([&](const auto& folder) { model.save(folder); });
//   if (const auto folder = checkpoints.resolve(resume)) step = model.load(*folder);
//   while (step < steps) { model.train(); checkpoints.step_done(++step); }
//   checkpoints.close();
//
// The folder's layout and the rules for `auto` are those of Python's jobwarden.checkpoint.
#pragma once

#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cctype>
#include <cerrno>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>
#include <iostream>
#include <map>
#include <optional>
#include <random>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace jobwarden {
namespace checkpoint_detail {

namespace fs = std::filesystem;

inline std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

inline std::optional<std::uint64_t> number(std::string_view text) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

inline bool is_relaunch() { return number(variable("JOBWARDEN_ATTEMPT")).value_or(0) > 0; }

inline void warn(const std::string& text) { std::cerr << "jobwarden: " + text + "\n"; }

/// The same for all attempts of one `jobwarden run`; otherwise random.
inline std::string run_id() {
  constexpr std::size_t kLength = 12;
  std::string id = variable("JOBWARDEN_CONTROL");
  std::erase_if(id, [](unsigned char letter) { return std::isalnum(letter) == 0; });
  if (!id.empty()) return id.substr(id.size() - std::min(id.size(), kLength));
  std::random_device random;
  while (id.size() < kLength) id += "0123456789abcdef"[random() % 16];
  return id;
}

/// Uses the control socket where it can, else the signal and the sentinel file.
class SupervisorLink {
 public:
  SupervisorLink() {
    connect(variable("JOBWARDEN_CONTROL"));
    send("register 1");
    struct sigaction action{};
    action.sa_sigaction = on_signal;
    action.sa_flags = SA_RESTART | SA_SIGINFO;
    signalled_ = false;
    ::sigaction(signal_, nullptr, &earlier_);
    if (earlier_.sa_sigaction == on_signal) earlier_ = {};
    chained_ = earlier_;
    ::sigaction(signal_, &action, nullptr);
  }
  SupervisorLink(const SupervisorLink&) = delete;
  SupervisorLink& operator=(const SupervisorLink&) = delete;

  ~SupervisorLink() {
    // The handler goes first: an unregistered process that has one would be signalled.
    ::sigaction(signal_, &earlier_, nullptr);
    if (!inherited()) send("leave");
    disconnect();
  }

  /// True in a fork, which shares the socket and must leave it alone.
  bool inherited() const { return ::getpid() != owner_; }

  bool asked() {
    while (socket_ >= 0) {
      std::string message(64, '\0');
      const auto size = ::recv(socket_, message.data(), message.size(), 0);
      if (size < 0 && errno == EAGAIN) break;
      message.resize(size > 0 ? static_cast<std::size_t>(size) : 0);
      // The supervisor hangs up on a process outside its tree, such as a task of srun.
      if (message.empty()) disconnect();
      if (message.starts_with("save ")) request_ = message.substr(5);
    }
    return signalled_ || !request_.empty();
  }

  void acknowledge() {
    if (!asked()) return;
    signalled_ = false;
    const fs::path sentinel = variable("JOBWARDEN_SENTINEL");
    if (!request_.empty()) {
      send("saved " + std::exchange(request_, ""));
    } else if (socket_ < 0 && !sentinel.empty()) {
      fs::create_directories(sentinel.parent_path());
      if (!std::ofstream(sentinel)) throw std::runtime_error("cannot create " + sentinel.string());
    }
  }

 private:
  static void on_signal(int signal, siginfo_t* info, void* context) {
    signalled_ = true;
    if (chained_.sa_handler == SIG_DFL || chained_.sa_handler == SIG_IGN) return;
    if ((chained_.sa_flags & SA_SIGINFO) != 0) {
      chained_.sa_sigaction(signal, info, context);
    } else {
      chained_.sa_handler(signal);
    }
  }

  void connect(const std::string& name) {
    if (name.empty()) return;
    sockaddr_un address{};
    address.sun_family = AF_UNIX;
    const auto length = name.copy(&address.sun_path[1], sizeof address.sun_path - 1);
    const auto size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + length);
    socket_ = ::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (::connect(socket_, reinterpret_cast<sockaddr*>(&address), size) != 0) disconnect();
  }

  void send(const std::string& message) {
    if (socket_ >= 0 && ::send(socket_, message.data(), message.size(), MSG_NOSIGNAL) < 0) {
      disconnect();
    }
  }

  void disconnect() {
    if (socket_ >= 0) ::close(std::exchange(socket_, -1));
  }

  static inline std::atomic<bool> signalled_{false};
  static inline struct sigaction chained_{};
  struct sigaction earlier_{};
  int signal_ = static_cast<int>(number(variable("JOBWARDEN_CHILD_SIGNAL")).value_or(SIGUSR1));
  pid_t owner_ = ::getpid();
  int socket_ = -1;
  std::string request_;
};

inline void sync(const fs::path& path) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const int error = descriptor >= 0 && ::fsync(descriptor) == 0 ? 0 : errno;
  if (descriptor >= 0) ::close(descriptor);
  // Some network and FUSE file systems cannot sync a folder.
  if (error != 0 && error != EINVAL && error != ENOTSUP) {
    throw fs::filesystem_error("cannot sync", path, {error, std::generic_category()});
  }
}

/// A name that neither this header nor the supervisor takes for a checkpoint.
inline fs::path hidden_twin(const fs::path& path) {
  return path.parent_path() / std::string(".").append(path.filename().string()).append(".tmp");
}

/// A complete checkpoint. Of two of the same run, the greater is the newer.
struct Checkpoint {
  std::string run;
  std::uint64_t step = 0;
  std::uint64_t repeat = 0;
  fs::path path;
  auto operator<=>(const Checkpoint&) const = default;
};

/// Reads the name `step-<step>-<run>[.<repeat>]`.
inline std::optional<Checkpoint> as_checkpoint(const fs::path& path) {
  const std::string stem = path.stem().string();
  const auto dash = stem.find('-', 5);
  if (!stem.starts_with("step-") || dash == std::string::npos) return std::nullopt;
  const auto step = number(stem.substr(5, dash - 5));
  const auto repeat = number(path.has_extension() ? path.extension().string().substr(1) : "0");
  if (!step || !repeat || !fs::is_directory(path)) return std::nullopt;
  return Checkpoint{stem.substr(dash + 1), *step, *repeat, path};
}

/// One run's view of a folder of rolling checkpoints, which other runs may share.
class Folder {
 public:
  explicit Folder(const fs::path& path) : path_(fs::weakly_canonical(fs::absolute(path))) {}

  fs::path save(std::uint64_t step, const std::function<void(const fs::path&)>& write,
                std::size_t keep) const {
    record(std::nullopt);
    remove_leftovers();
    // A rename cannot replace a folder, so a step that is saved again gets a new name.
    std::vector<Checkpoint> older = checkpoints_of(run_);
    std::erase_if(older, [&](const Checkpoint& other) { return other.step > step; });
    std::string name = std::to_string(step);
    name =
        "step-" + std::string(8 - std::min<std::size_t>(name.size(), 8), '0') + name + "-" + run_;
    if (!older.empty() && older.back().step == step) {
      name.append(".").append(std::to_string(older.back().repeat + 1));
    }
    write_atomically(path_ / name, write);
    for (std::size_t at = 0; at + keep <= older.size(); ++at) {
      fs::rename(older[at].path, hidden_twin(older[at].path));
    }
    remove_leftovers();
    return path_ / name;
  }

  std::optional<fs::path> resolve(std::string_view resume) const {
    std::optional<fs::path> chosen;
    if (resume == "auto") {
      chosen = automatic();
    } else if (!resume.empty()) {
      chosen = fs::canonical(resume);
    }
    // A relaunch replaces the path by `auto`, perhaps before this run has saved anything.
    record(chosen);
    return chosen;
  }

 private:
  using Record = std::map<std::string, std::string>;

  std::vector<fs::path> entries() const {
    if (!fs::exists(path_)) return {};
    return {fs::directory_iterator(path_), fs::directory_iterator()};
  }

  std::vector<Checkpoint> checkpoints_of(const std::string& run) const {
    std::vector<Checkpoint> found;
    for (const fs::path& entry : entries()) {
      if (const auto one = as_checkpoint(entry); one && one->run == run) found.push_back(*one);
    }
    std::sort(found.begin(), found.end());
    return found;
  }

  void remove_leftovers() const {
    for (const fs::path& entry : entries()) {
      const std::string name = entry.filename().string();
      std::error_code ignored;
      if (name.starts_with(".step-") && name.find(run_ + ".") != std::string::npos) {
        fs::remove_all(entry, ignored);
      }
    }
  }

  void write_atomically(const fs::path& target,
                        const std::function<void(const fs::path&)>& write) const {
    const fs::path unfinished = hidden_twin(target);
    fs::create_directories(unfinished);
    try {
      write(unfinished);
      if (fs::is_empty(unfinished)) throw std::invalid_argument("the save function wrote nothing");
    } catch (...) {
      remove_leftovers();
      throw;
    }
    for (const auto& entry : fs::recursive_directory_iterator(unfinished)) {
      if (!entry.is_symlink()) sync(entry.path());
    }
    sync(unfinished);
    fs::rename(unfinished, target);
    sync(path_);
  }

  Record record_of(const std::string& run) const {
    Record values{{"slurm_job", ""}, {"resumed_from", ""}, {"continues_run", ""}};
    std::ifstream file(path_ / (".run-" + run));
    for (std::string key; std::getline(file, key, '=');) std::getline(file, values[key]);
    return values;
  }

  void record(const std::optional<fs::path>& origin) const {
    const Record before = record_of(run_);
    Record values = before;
    values["slurm_job"] = variable("SLURM_JOB_ID");
    if (const auto known = as_checkpoint(origin.value_or(""));
        origin && (!known || known->run != run_)) {
      values["resumed_from"] = origin->string();
      values["continues_run"] = known ? known->run : "";
    }
    if (values == before) return;
    const fs::path target = path_ / (".run-" + run_);
    fs::create_directories(path_);
    std::ofstream file(hidden_twin(target));
    for (const auto& [key, value] : values) file << key << '=' << value << '\n';
    if (!file.flush()) throw std::runtime_error("cannot write " + target.string());
    sync(hidden_twin(target));
    fs::rename(hidden_twin(target), target);
    sync(path_);
  }

  /// The newest checkpoint of each run that may be meant and that no other has continued.
  std::set<fs::path> left_by_earlier_runs(bool same_slurm_job) const {
    std::set<std::string> runs;
    for (const fs::path& entry : entries()) {
      const std::string name = entry.filename().string();
      if (name.starts_with(".run-")) runs.insert(name.substr(5));
      if (const auto checkpoint = as_checkpoint(entry)) runs.insert(checkpoint->run);
    }
    std::map<std::string, fs::path> newest;
    std::set<fs::path> starting_points;
    std::set<std::string> continued;
    for (const std::string& run : runs) {
      Record values = record_of(run);
      if (same_slurm_job && values["slurm_job"] != variable("SLURM_JOB_ID")) continue;
      if (fs::exists(values["resumed_from"])) starting_points.insert(values["resumed_from"]);
      const auto saved = checkpoints_of(run);
      if (saved.empty()) continue;
      newest[run] = saved.back().path;
      while (!values["continues_run"].empty() && continued.insert(values["continues_run"]).second) {
        values = record_of(values["continues_run"]);
      }
    }
    if (newest.empty() && same_slurm_job) return starting_points;
    std::set<fs::path> found;
    for (const auto& [run, path] : newest) {
      if (!continued.contains(run)) found.insert(path);
    }
    return found;
  }

  std::optional<fs::path> automatic() const {
    if (const auto own = checkpoints_of(run_); !own.empty()) return own.back().path;
    if (const fs::path origin = record_of(run_)["resumed_from"]; fs::exists(origin)) return origin;
    // A relaunch asks for this run's work, which it can tell only by the control address.
    const bool only_own = is_relaunch() && !variable("JOBWARDEN_CONTROL").empty();
    const bool requeued = !variable("SLURM_JOB_ID").empty() &&
                          number(variable("SLURM_RESTART_COUNT")).value_or(0) > 0;
    std::set<fs::path> found;
    if (requeued || !only_own) found = left_by_earlier_runs(requeued);
    if (found.empty()) {
      warn(path_.string() + " has no checkpoint of this run; starting from zero");
      return std::nullopt;
    }
    if (found.size() > 1) {
      std::string text = path_.string() +
                         " holds checkpoints of several runs, so 'auto' could mean any of them; "
                         "resume from one by its path:";
      for (const fs::path& path : found) text.append(" ").append(path.string());
      throw std::invalid_argument(text);
    }
    warn("resuming from " + found.begin()->string() + ", which an earlier run saved");
    return *found.begin();
  }

  fs::path path_;
  std::string run_ = run_id();
};

}  // namespace checkpoint_detail

struct CheckpointerOptions {
  /// Where checkpoints go. By default, the supervisor's `--checkpoint-dir`.
  std::filesystem::path folder{};
  /// How many of this run's checkpoints stay.
  std::size_t keep = 2;
  /// Also save unasked, at each multiple of this. 0 is never.
  std::uint64_t every_steps = 0;
};

/// Saves when the supervisor asks, and acknowledges. It works without a supervisor too, and does
/// nothing in a fork. Have one at a time, and use it from one thread.
class Checkpointer {
 public:
  using Path = std::filesystem::path;

  /// `save` writes the training state into the empty folder that it is given, or throws.
  explicit Checkpointer(std::function<void(const Path&)> save, CheckpointerOptions options = {})
      : write_(std::move(save)),
        options_(std::move(options)),
        folder_(options_.folder.empty() ? usual_folder() : options_.folder) {
    if (options_.keep == 0) throw std::invalid_argument("keep must be at least 1");
    link_.emplace();
  }

  /// Turns the value of `--resume-from-checkpoint`, or "", into the folder to load. `auto` is this
  /// run's newest complete checkpoint. On a first launch it is that of the earlier run in the
  /// folder, with a warning, or std::invalid_argument if there are several.
  std::optional<Path> resolve(std::string_view resume) {
    if (!active()) return std::nullopt;
    resume_checked_ = resume_checked_ || !resume.empty();
    return folder_.resolve(resume);
  }

  /// Says that `step` steps are done. Saves if that is asked for or due, and returns where.
  std::optional<Path> step_done(std::uint64_t step) {
    if (!active()) return std::nullopt;
    if (!std::exchange(resume_checked_, true) && checkpoint_detail::is_relaunch()) {
      checkpoint_detail::warn(
          "the job was relaunched after a pause but not asked to resume, so it starts from zero; "
          "pass the value of --resume-from-checkpoint to resolve(), and have wrapper scripts pass "
          "on \"$@\"");
    }
    unsaved_step_ = step;
    const bool due = options_.every_steps > 0 && step % options_.every_steps == 0;
    return due || link_->asked() ? save(step) : std::nullopt;
  }

  /// Saves now, which also answers a request. Returns where; nothing in a fork or once closed.
  std::optional<Path> save(std::uint64_t step) {
    if (!active()) return std::nullopt;
    Path path = folder_.save(step, write_, options_.keep);
    unsaved_step_.reset();
    link_->acknowledge();
    return path;
  }

  /// Saves the last step and unregisters. The destructor only unregisters, as saving can throw.
  void close() {
    if (!active()) return;
    // Even unasked: a pause can come between here and the exit, and relaunch the job.
    if (unsaved_step_) save(*unsaved_step_);
    link_->acknowledge();
    link_.reset();
  }

 private:
  static Path usual_folder() {
    const Path sentinel = checkpoint_detail::variable("JOBWARDEN_SENTINEL");
    return sentinel.empty() ? "checkpoints" : sentinel.parent_path();
  }

  bool active() const { return link_ && !link_->inherited(); }

  std::function<void(const Path&)> write_;
  CheckpointerOptions options_;
  checkpoint_detail::Folder folder_;
  std::optional<checkpoint_detail::SupervisorLink> link_;
  std::optional<std::uint64_t> unsaved_step_;
  bool resume_checked_ = false;
};

}  // namespace jobwarden
