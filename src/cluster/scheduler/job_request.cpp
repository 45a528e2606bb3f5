#include "cluster/scheduler/job_request.hpp"

#include <cmath>

#include "base/core/text.hpp"
#include "base/os/environment.hpp"
#include "cluster/scheduler/gpu_count.hpp"

namespace jobwarden {
namespace {

constexpr double kMebibyte = 0x1p20;

std::optional<int> count_in(const std::optional<std::string>& text) {
  const auto count = parse_number<int>(text.value_or(""));
  return count >= 0 ? count : std::nullopt;
}

std::optional<double> times(std::optional<double> bytes, std::optional<int> count) {
  return bytes && count > 0 ? std::optional(*bytes * count.value_or(0)) : std::nullopt;
}

/// The sum of "64(x3),16".
std::optional<int> cpus_in_list(std::string_view list) {
  std::int64_t sum = 0;
  for (const auto item : split(list, ',')) {
    const auto sides = split(item, '(');
    const auto each = parse_number<std::uint16_t>(sides.front());
    const auto nodes = sides.size() == 1 || sides[1].size() < 3
                           ? 1
                           : parse_number<std::uint16_t>(sides[1].substr(1, sides[1].size() - 2));
    if (!each || !nodes) return std::nullopt;
    sum += std::int64_t{*each} * *nodes;
  }
  return sum < 1'000'000'000 ? std::optional(static_cast<int>(sum)) : std::nullopt;
}

}  // namespace

std::optional<double> bytes_in(std::string_view text, double unit) {
  const auto digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const auto number = parse_number<double>(text.substr(0, digits));
  const std::string suffix = lower_case(text.substr(digits));
  if (!suffix.empty()) {
    const auto power = std::string_view("bkmgtp").find(suffix.front());
    if (power == std::string_view::npos || (suffix.size() > 1 && suffix.substr(1) != "b"))
      return std::nullopt;
    unit = std::pow(1024.0, static_cast<double>(power));
  }
  // To Slurm, 0 is all that the node has.
  const double bytes = number.value_or(0) * unit;
  return bytes > 0 && bytes < 1e18 ? std::optional(bytes) : std::nullopt;
}

std::optional<Duration> time_limit_in(std::string_view text) {
  const auto days_and_clock = split(text, '-');
  const auto clock = split(days_and_clock.back(), ':');
  const bool has_days = days_and_clock.size() == 2;
  if (days_and_clock.size() > 2 || clock.size() > 3 || (has_days && clock.size() != 3))
    return std::nullopt;
  double seconds = 0;
  for (const auto part : clock)
    seconds = 60 * seconds + parse_number<double>(part).value_or(std::nan(""));
  if (has_days)
    seconds += 86'400 * parse_number<double>(days_and_clock.front()).value_or(std::nan(""));
  return seconds > 0 && seconds < kLongestSeconds ? std::optional(from_seconds(seconds))
                                                  : std::nullopt;
}

Request request_in_tres(std::string_view resources) {
  Request asked{.scheduler = Scheduler::slurm, .gpus = gpus_in_tres(resources)};
  for (const auto resource : split(resources, ',')) {
    const auto sides = split(resource, '=');
    if (sides.front() == "cpu") asked.cpus = count_in(std::string(sides.back()));
    if (sides.front() == "node") asked.nodes = count_in(std::string(sides.back()));
    if (sides.front() == "mem") asked.memory_bytes = bytes_in(sides.back(), kMebibyte);
  }
  return asked;
}

Request request_of_pbs_job(const PbsAttribute& attribute, Scheduler scheduler) {
  return {.scheduler = scheduler,
          .partition = attribute("queue"),
          .nodes = count_in(attribute("unique_node_count")),
          .cpus = count_in(attribute("Resource_List.ncpus")),
          .gpus = count_in(attribute("Resource_List.ngpus")),
          .memory_bytes = bytes_in(attribute("Resource_List.mem").value_or(""), 1),
          .time = time_limit_in(attribute("Resource_List.walltime").value_or(""))};
}

Request request_in_environment() {
  if (!variable("SLURM_JOB_ID")) {
    if (!variable("PBS_JOBID")) return {};
    return {.scheduler = variable("PBS_NUM_PPN") ? Scheduler::torque : Scheduler::pbs,
            .partition = variable("PBS_QUEUE")};
  }
  Request asked{.scheduler = Scheduler::slurm,
                .partition = variable("SLURM_JOB_PARTITION"),
                .nodes = count_in(variable("SLURM_JOB_NUM_NODES")),
                .cpus = cpus_in_list(variable("SLURM_JOB_CPUS_PER_NODE").value_or("")),
                .gpus = count_in(variable("SLURM_GPUS"))};
  if (!asked.gpus && asked.nodes == 1) asked.gpus = count_in(variable("SLURM_GPUS_ON_NODE"));
  for (const auto& [name, count] :
       {std::pair("SLURM_MEM_PER_NODE", std::optional(asked.nodes.value_or(1))),
        std::pair("SLURM_MEM_PER_CPU", asked.cpus), std::pair("SLURM_MEM_PER_GPU", asked.gpus)}) {
    if (!asked.memory_bytes)
      asked.memory_bytes = times(bytes_in(variable(name).value_or(""), kMebibyte), count);
  }
  const auto start = parse_number<std::uint32_t>(variable("SLURM_JOB_START_TIME").value_or(""));
  const auto end = parse_number<std::uint32_t>(variable("SLURM_JOB_END_TIME").value_or(""));
  // Slurm lets a job without a limit end in a year.
  constexpr std::uint32_t kYear = 365 * 86'400;
  if (start && end && *end > *start && *end - *start < kYear) {
    asked.granted = Time(std::chrono::seconds(*start));
    asked.time = std::chrono::seconds(*end - *start);
  }
  return asked;
}

}  // namespace jobwarden
