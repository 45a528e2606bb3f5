#include "node/process/launchers.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "base/os/files.hpp"

namespace jobwarden {
namespace {

using Names = std::span<const std::string_view>;

constexpr auto kShells = std::to_array<std::string_view>(
    {"sh", "bash", "dash", "ash", "zsh", "ksh", "ksh93", "mksh", "csh", "tcsh", "fish", "busybox"});

constexpr auto kElastic = std::to_array<std::string_view>(
    {"torchrun", "torch.distributed.run", "torch.distributed.launch", "accelerate",
     "accelerate-launch", "accelerate.commands.launch"});

constexpr auto kOfRanks = std::to_array<std::string_view>(
    {"mpirun", "mpiexec", "mpiexec.hydra", "hydra_pmi_proxy", "orterun", "orted", "prterun", "prte",
     "prted", "srun", "deepspeed", "deepspeed.launcher.launch"});

constexpr auto kOfOneProcess =
    std::to_array<std::string_view>({"timeout", "time", "setsid", "flock", "uv", "pixi", "sudo",
                                     "tini", "dumb-init", "starter", "starter-suid", "jobwarden"});

bool is_listed(Names names, std::string_view path) {
  return std::ranges::count(names, Path(path).filename().native()) > 0;
}

bool runs_one_of(Names names, const std::vector<std::string>& argv) {
  // A launcher that is a script follows its interpreter and that one's options.
  for (std::size_t at = 0; at < argv.size(); ++at) {
    if (is_listed(names, argv[at])) return true;
    if (at > 0 && !argv[at].starts_with('-')) break;
  }
  return false;
}

}  // namespace

bool is_shell(std::string_view executable) { return is_listed(kShells, executable); }

bool is_launcher(std::string_view executable, const std::vector<std::string>& argv) {
  return std::ranges::any_of(
      std::array<Names, 3>{kElastic, kOfRanks, kOfOneProcess},
      [&](Names names) { return is_listed(names, executable) || runs_one_of(names, argv); });
}

bool keeps_a_rendezvous(const std::vector<std::string>& argv) {
  return runs_one_of(kElastic, argv);
}

}  // namespace jobwarden
