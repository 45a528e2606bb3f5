#include "node/power/capper.hpp"

#include <sys/signalfd.h>
#include <sys/socket.h>

#include <algorithm>
#include <cmath>

#include "base/core/text.hpp"
#include "base/os/signals.hpp"
#include "base/os/wire.hpp"
#include "node/gpu/gpu_sensors.hpp"
#include "node/power/power_caps.hpp"
#include "node/process/process_tree.hpp"

namespace jobwarden {
namespace {

constexpr std::size_t kLongestRequest = 4096;

struct CapperSetup {
  std::string sysroot;
  int caller = -1;
  void serialize(auto& archive) { archive(sysroot, caller); }
};

SpawnOptions capper_options(const std::string& program, int caller) {
  return {.program = program, .passed = caller < 0 ? std::vector<int>() : std::vector{caller}};
}

class CapService {
 public:
  /// `asker` is who the caller is, if it is not trusted.
  CapService(const std::string& sysroot, std::optional<ucred> asker)
      : sensors_({.sysroot = sysroot}), caps_(sensors_, sysroot), asker_(asker) {}

  /// The answer, if the request has one.
  std::optional<std::string> serve(std::string_view request) {
    const auto word = words(request);
    if (word.size() < 2) return std::nullopt;
    const auto gpu = caps_.find(word[1]);
    const auto answer = gpu.and_then([&](const Gpu& card) { return obey(word, card); });
    if (answer) return answer->empty() ? std::nullopt : std::optional(*answer);
    if (gpu) caps_.give_back(*gpu);
    const Error& error = answer.error();
    return fmt::format("{} {} {}", error.kind == ErrorKind::not_found ? "later" : "never", word[1],
                       error.kind == ErrorKind::refused
                           ? "that takes root, or an agent started with --allow-power-cap"
                           : error.message);
  }

 private:
  Result<std::string> obey(const std::vector<std::string_view>& word, const Gpu& gpu) {
    if (word[0] == "take") {
      return check_users(gpu, true)
          .and_then([&] { return caps_.take(gpu); })
          .map([&](PowerLimit found) {
            return fmt::format("taken {} {} {}", word[1], found.lowest_w, found.present_w);
          });
    }
    if (const double watts = parse_number<double>(word.back()).value_or(NAN);
        word[0] == "set" && std::isfinite(watts)) {
      return check_users(gpu, false).and_then([&] { return caps_.set(gpu, watts); }).map([] {
        return std::string();
      });
    }
    caps_.give_back(gpu);
    return "";
  }

  /// A card is a job's own if the job is on it, and no other user is.
  Result<void> check_users(const Gpu& gpu, bool must_be_on_it) {
    if (!asker_) return {};
    const std::vector<pid_t> users = sensors_.users(gpu);
    for (const pid_t pid : users) {
      const auto ids = process_field(pid, "status", "Uid");
      if (ids && !words(*ids).empty() && parse_number<uid_t>(words(*ids).front()) != asker_->uid)
        return because(ErrorKind::not_found, "another user's process is on it");
    }
    const auto is_user = [&](const ProcessInfo& process) {
      return std::ranges::count(users, process.id.pid) > 0;
    };
    if (must_be_on_it && std::ranges::none_of(descendants(asker_->pid), is_user))
      return because(ErrorKind::not_found, "the agent does not see the job on it");
    return {};
  }

  GpuSensors sensors_;
  PowerCaps caps_;
  std::optional<ucred> asker_;
};

}  // namespace

Capper::Capper(const std::string& program, const std::string& sysroot, int caller)
    : helper_(start_helper("capper", capper_options(program, caller))) {
  helper_.channel.send(to_wire(CapperSetup{sysroot, caller}));
}

Capper::~Capper() {
  ::shutdown(helper_.channel.descriptor(), SHUT_RDWR);
  if (!helper_.child.wait(std::chrono::seconds(2))) helper_.child.release();
}

void run_capper(Channel parent) {
  const auto message = parent.await();
  if (!message) return;
  const auto setup = from_wire<CapperSetup>(*message);
  close_other_descriptors({parent.descriptor(), setup.caller});
  std::optional<ucred> asker;
  Channel caller(Descriptor(setup.caller), kLongestRequest);
  if (socklen_t size = sizeof(ucred);
      setup.caller >= 0 &&
      ::getsockopt(setup.caller, SOL_SOCKET, SO_PEERCRED, &asker.emplace(), &size) != 0)
    return;
  // A scheduler or systemd sends this before it kills us with the rest.
  const sigset_t ending = signal_set({SIGTERM});
  const Descriptor terminated(::signalfd(-1, &ending, SFD_CLOEXEC));
  CapService service(setup.sysroot, asker);
  Channel& run = asker ? caller : parent;
  while (!run.closed() &&
         !wait_readable({terminated.get(), asker ? parent.descriptor() : -1}, Duration::zero())) {
    if (const auto request = run.receive()) {
      if (const auto answer = service.serve(*request)) run.send(*answer);
    } else if (!run.closed()) {
      wait_readable({run.descriptor(), parent.descriptor(), terminated.get()}, std::nullopt);
    }
  }
}

}  // namespace jobwarden
