#include "app/doctor/self_test.hpp"

#include <unistd.h>

#include <algorithm>
#include <numeric>
#include <thread>

#include "app/doctor/spin.hpp"
#include "base/os/clock.hpp"
#include "node/sources/event_tables.hpp"

namespace jobwarden {
namespace {

/// Returns how much it did, in the unit that is compared.
using Kernel = std::function<double()>;

struct Trial {
  std::string name;
  std::string counter;
  std::string unit;
  double per_count;
  double tolerance;
  Kernel (*prepare)();
};

Kernel spend_cpu_time() {
  return [] { return spin(0.2); };
}

Kernel multiply_and_add() {
  return [] {
    constexpr std::uint64_t kSteps = 100'000'000;
    // Volatile, so that the compiler can neither fold nor widen the two operations of a step.
    volatile double value = 1;
    for (std::uint64_t step = 0; step < kSteps; ++step) value = value * 0.5 + 1;
    return 2.0 * kSteps;
  };
}

Kernel read_from_memory() {
  // Far larger than any cache that one core can reach, and written first so that it is there.
  const std::size_t bytes = std::max<std::size_t>(
      std::size_t{1} << 29U, 4 * std::max(0L, ::sysconf(_SC_LEVEL3_CACHE_SIZE)));
  return [words = std::vector<std::uint64_t>(bytes / sizeof(std::uint64_t), 1)] {
    constexpr int kPasses = 8;
    double read = 0;
    for (int pass = 0; pass < kPasses; ++pass) {
      const std::uint64_t* volatile unknown = words.data();
      const std::uint64_t* first = unknown;
      read += static_cast<double>(std::reduce(first, first + words.size()) * sizeof *first);
    }
    return read;
  };
}

struct Total {
  double count = 0;
  bool of_the_node = false;  ///< Rather than of this thread.
};

Result<Total> total_of(PerfCounters& counters) {
  Round round;
  counters.sample(round);
  if (!round.missing.empty()) return because("{}", round.missing.front().second);
  Total total;
  for (const auto& [id, value] : round.counters.at(0).values)
    total = {total.count + static_cast<double>(value), id != kJobId};
  return total;
}

Check run_trial(const Trial& trial, PerfCounters& counters) {
  const auto skipped = [&](const std::string& reason) {
    return Check{"self_test", trial.name, false, reason, "", true};
  };
  // Only a counter that was not opened is missing for good; one that takes turns needs a moment.
  spin(kSecondsForAllTurns);
  if (const auto first = total_of(counters); !first) return skipped(first.error().message);
  const Kernel kernel = trial.prepare();
  // A reading just after another is missing if the counter had no turn between them.
  spin(kSecondsForAllTurns);
  const auto before = total_of(counters);
  const Duration began = monotonic_now();
  const double expected = kernel();
  const Duration took = monotonic_now() - began;
  const auto after = total_of(counters);
  auto after_rest = after;
  if (after && after->of_the_node) {
    // What the node does anyway is measured and taken off.
    std::this_thread::sleep_for(took);
    after_rest = total_of(counters);
  }
  if (!before || !after || !after_rest) return skipped("the counter did not run throughout");
  const double counted =
      ((after->count - before->count) - (after_rest->count - after->count)) * trial.per_count;
  const bool agrees = std::abs(counted / expected - 1) <= trial.tolerance;
  return {
      "self_test", trial.name, agrees,
      fmt::format("counted {:.4g} of {:.4g} {}, {:+.1f} % ({:g} % allowed)", counted, expected,
                  trial.unit, 100 * (counted / expected - 1), 100 * trial.tolerance),
      agrees
          ? ""
          : fmt::format(
                "repeat on an idle node; if it stays, correct the events of {} in the config file",
                trial.counter)};
}

}  // namespace

Checks self_test(const Path& sysroot, const Catalogue& catalogue, const PerfOpen& open) {
  const Topology topology = read_topology(sysroot);
  std::vector<CounterEvents> known = catalogue.site_counters();
  std::ranges::copy(event_table_for(topology).counters, std::back_inserter(known));
  known.push_back({"task_clock", {or_throw(EventSpec::parse("software/task-clock/"))}});

  Checks checks;
  for (const Trial& trial :
       {Trial{"CPU time", "task_clock", "s", 1e-9, 0.2, spend_cpu_time},
        Trial{"flops", "flop_count", "flops", 1, 0.05, multiply_and_add},
        Trial{"mem_bandwidth", "dram_lines", "bytes", 64, 0.25, read_from_memory}}) {
    const auto events = std::ranges::find(known, trial.counter, &CounterEvents::counter);
    if (events == known.end()) {
      checks.push_back(
          {"self_test", trial.name, false, "no event table for this processor", "", true});
      continue;
    }
    PerfCounters counters(sysroot, topology, {*events}, {.whole_cpus = false, .process = 0}, open);
    checks.push_back(run_trial(trial, counters));
  }
  return checks;
}

}  // namespace jobwarden
