#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/core/time.hpp"

/// How nodes and GPUs have done over many jobs.
namespace jobwarden {

/// One node or GPU. The means are weighted by the jobs' lengths.
struct DeviceStanding {
  std::optional<std::string> gpu;
  std::optional<double> heat_c;
  std::optional<double> clock_mhz;
  std::optional<double> pace;
  std::optional<std::int64_t> faults;

  // Against its peers.
  std::optional<double> excess_heat_c;
  std::optional<double> speed_percent;
};

struct NodeStanding {
  std::string cluster;
  std::string name;
  std::int64_t jobs = 0;
  std::int64_t failed_jobs = 0;
  std::int64_t users_of_failed_jobs = 0;
  std::optional<double> use_percent;  ///< How busy its jobs kept their GPUs, or else their CPUs.
  std::vector<std::string> latest_failed;  ///< Ids, the newest first.
  DeviceStanding whole;  ///< Once ranked, with the worst of its GPUs' figures and all their faults.
  std::vector<DeviceStanding> gpus;

  // Against its peers.
  std::string type;
  std::vector<std::string> concerns;
  double score = 0;  ///< Each concern adds at least 1.
};

struct NodeRanking {
  Span period;
  std::vector<NodeStanding> nodes;  ///< Once ranked, the worst first.
};

}  // namespace jobwarden
