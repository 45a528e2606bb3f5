#include <sched.h>

#include <array>
#include <string>
#include <vector>

#include "base/os/descriptor.hpp"
#include "base/os/helper_process.hpp"
#include "front/cli/output.hpp"
#include "front/cli/program.hpp"
#include "node/power/capper.hpp"
#include "node/probe/probe.hpp"
#include "node/process/keeper.hpp"

namespace {

// muparser loads libgomp, which under OMP_PROC_BIND pins this process to one CPU before main().
// The job would inherit that, so the CPUs are noted before any library starts, and put back.
constexpr std::size_t kMostCpus = 8192;
std::array<cpu_set_t, kMostCpus / CPU_SETSIZE> allowed_cpus;

// The sanitizers have not started yet either.
[[gnu::no_sanitize("address", "undefined")]] void note_allowed_cpus(int /*argc*/, char** /*argv*/,
                                                                    char** /*environment*/) {
  ::sched_getaffinity(0, sizeof allowed_cpus, reinterpret_cast<cpu_set_t*>(&allowed_cpus));
}
[[gnu::used,
  gnu::section(".preinit_array")]] void (*const kBeforeLibraries)(int, char**,
                                                                  char**) = note_allowed_cpus;

}  // namespace

int main(int argc, char** argv) {
  using namespace jobwarden;
  ::sched_setaffinity(0, sizeof allowed_cpus, allowed_cpus.data());
  fill_standard_streams();
  try {
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    if (argc == 3 && arguments[0] == "--internal-probe")
      run_probe(become_helper("probe", arguments[1]));
    if (argc == 3 && arguments[0] == "--internal-keeper") {
      run_keeper(become_helper("keeper", arguments[1]));
      return 0;
    }
    if (argc == 3 && arguments[0] == "--internal-capper") {
      run_capper(become_helper("capper", arguments[1]));
      return 0;
    }
    return run_program(arguments);
  } catch (const std::exception& error) {
    print_error(notice(error.what()));
    return 1;
  }
}
