#include "app/doctor/examine.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "app/doctor/gpu_checks.hpp"
#include "app/doctor/spin.hpp"
#include "base/core/text.hpp"
#include "base/os/file_system.hpp"
#include "model/samples/formula.hpp"
#include "node/sources/job_usage.hpp"
#include "node/sources/node_sources.hpp"

namespace jobwarden {
namespace {

Check examine_processor(const Path& sysroot, const NodeSources& sources) {
  std::error_code ignored;
  if (!std::filesystem::is_directory(sysroot, ignored)) {
    return {"node", "sysroot", false, fmt::format("there is no folder {}", sysroot.string()),
            "correct --sysroot"};
  }
  const Topology& topology = sources.topology();
  const std::string& table = sources.event_table().name;
  const bool known = table != "generic";
  return {
      "node", "processor", known,
      fmt::format("{}, {}; event table: {}",
                  topology.vendor.empty() ? "not named in proc/cpuinfo"
                                          : fmt::format("{} family {} model {}", topology.vendor,
                                                        topology.family, topology.model),
                  counted(topology.socket_of.size(), "CPU"), table),
      known ? "" : "give its events in the config file; see docs/hardware.md"};
}

Check examine_inputs(const Metric& metric, const std::vector<std::string>& inputs,
                     const Round& round) {
  Check check{"metric", metric.name, true};
  for (const std::string& input : inputs) {
    const auto counter = std::ranges::find(round.counters, input, &Column<std::uint64_t>::name);
    if (counter != round.counters.end() && counter->values.front().first == kJobId) {
      check.detail = "only for the job as a whole, not for each CPU";
      check.fix = "sudo sysctl kernel.perf_event_paranoid=0";
    }
    if (counter != round.counters.end() ||
        std::ranges::count(round.gauges, input, &Column<double>::name) > 0)
      continue;
    const auto reason =
        std::ranges::find(round.missing, input, &std::pair<std::string, std::string>::first);
    const auto fix = round.fixes.find(input);
    return {"metric", metric.name, false,
            reason == round.missing.end() ? "this node has none" : reason->second,
            fix == round.fixes.end() ? "" : fix->second};
  }
  return check;
}

/// Any of its formulas will do. If none does, the first says what is lacking.
Check examine_metric(const Metric& metric, const Round& round) {
  Checks checks;
  for (const auto& formula : metric.formulas)
    checks.push_back(examine_inputs(metric, Formula(formula, 0).inputs(), round));
  checks.push_back(examine_inputs(metric, {metric.name}, round));
  const auto found = std::ranges::find_if(checks, &Check::ok);
  return found == checks.end() ? checks.front() : *found;
}

}  // namespace

Checks examine_node(const Path& sysroot, const Catalogue& catalogue) {
  Round round;
  Checks checks = examine_gpus(sysroot, round);
  NodeSources sources(sysroot, catalogue.site_counters(), {.process = 0});
  checks.insert(checks.begin(), examine_processor(sysroot, sources));
  spin(kSecondsForAllTurns);
  sources.sample(round);
  JobUsage usage({::getpid()});
  usage.look();
  usage.sample(round, false);
  for (const Metric& metric : catalogue.metrics()) checks.push_back(examine_metric(metric, round));
  for (const auto& note : round.notes) {
    if (note.starts_with("InfiniBand")) checks.push_back({"metric", "a port", false, note});
    if (note.starts_with("RoCE")) checks.push_back({"metric", "a port", true, note});
  }
  return checks;
}

Check examine_store(const Result<StoreLocation>& location) {
  const std::string elsewhere = "give --store a file that you can write";
  if (!location) return {"store", "store", false, location.error().message, elsewhere};
  const std::string database = location->database().name();
  const bool on_a_server = location->database().is_postgres();
  try {
    const bool exists = location->open_existing() != nullptr;
    if (on_a_server && exists) return {"store", database, true};
    if (on_a_server) return {"store", database, false, "it has no schema", "jobwarden db migrate"};
    Path folder = Path(database).parent_path();
    while (!std::filesystem::exists(folder)) folder = folder.parent_path();
    if (!std::filesystem::is_directory(folder) || ::access(folder.c_str(), W_OK) != 0 ||
        (exists && ::access(database.c_str(), W_OK) != 0)) {
      return {"store", database, false, "it cannot be written", elsewhere};
    }
    std::vector<std::string> notes;
    if (!exists) notes.emplace_back("the first job creates it");
    if (const auto shared = shared_file_system(folder))
      notes.push_back(fmt::format("on {}, so never in WAL mode", *shared));
    return {"store", database, true, join(notes, "; ")};
  } catch (const std::exception& error) {
    return {"store", database, false, error.what(),
            on_a_server ? "check the server, the URL and ~/.pgpass" : elsewhere};
  }
}

}  // namespace jobwarden
