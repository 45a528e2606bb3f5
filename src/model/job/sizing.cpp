#include "model/job/sizing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace jobwarden {
namespace {

constexpr double kMemoryMargin = 1.25;
constexpr double kTimeMargin = 1.5;
constexpr double kLeastMargin = 1.1;
constexpr double kLeastSpareMinutes = 10;
constexpr double kGibibyte = 0x1p30;

bool ran_to_its_end(const Job& job) {
  return job.state == JobState::completed && !job.fate.cause && job.fate.requeues.value_or(0) == 0;
}

std::int64_t rounded_up(double value, std::int64_t step) {
  return std::max<std::int64_t>(std::llround(std::ceil(value / static_cast<double>(step))), 1) *
         step;
}

/// The scheduler is known to grant what was asked for, and may never grant more.
std::int64_t no_more_than_sufficed(std::int64_t wanted, double asked, double used) {
  const double whole = std::floor(asked);
  return whole >= std::max(used * kLeastMargin, 1.0) && whole < static_cast<double>(wanted)
             ? static_cast<std::int64_t>(whole)
             : wanted;
}

/// PBS Professional takes the memory only together with the rest of a chunk.
std::optional<std::string> pbs_select(const Request& asked, std::int64_t nodes,
                                      std::int64_t gibibytes) {
  if (!asked.cpus || *asked.cpus % nodes != 0 || asked.gpus.value_or(0) % nodes != 0)
    return std::nullopt;
  return fmt::format("#PBS -l select={}:ncpus={}{}:mem={}gb", nodes, *asked.cpus / nodes,
                     asked.gpus > 0 ? fmt::format(":ngpus={}", asked.gpus.value_or(0) / nodes) : "",
                     gibibytes);
}

}  // namespace

Duration time_used(const Job& job) {
  return job.span.end - std::min(job.span.start, job.request.granted.value_or(job.span.start));
}

std::optional<std::string> memory_directive(const JobReport& report) {
  const Request& asked = report.job.request;
  const auto peak = report.peak_use.node_memory_bytes;
  const auto nodes = std::ssize(report.job.nodes);
  if (!ran_to_its_end(report.job) || !peak || !asked.memory_bytes ||
      asked.nodes.value_or(0) > nodes)
    return std::nullopt;
  const double used = *peak / kGibibyte;
  const std::int64_t gibibytes = no_more_than_sufficed(
      rounded_up(used * kMemoryMargin, 1),
      asked.memory_bytes.value_or(0) / kGibibyte / static_cast<double>(nodes), used);
  if (asked.scheduler == Scheduler::pbs) return pbs_select(asked, nodes, gibibytes);
  if (asked.scheduler == Scheduler::torque)
    return fmt::format("#PBS -l mem={}gb", gibibytes * nodes);
  return fmt::format("#SBATCH --mem={}G", gibibytes);
}

std::optional<std::string> time_directive(const Job& job) {
  if (!ran_to_its_end(job) || !job.request.time) return std::nullopt;
  const double used = to_seconds(time_used(job)) / 60;
  const double wanted = std::max(used * kTimeMargin, used + kLeastSpareMinutes);
  const std::int64_t minutes = no_more_than_sufficed(rounded_up(wanted, wanted > 240 ? 60 : 5),
                                                     to_seconds(*job.request.time) / 60, used);
  const bool is_pbs =
      job.request.scheduler == Scheduler::pbs || job.request.scheduler == Scheduler::torque;
  return fmt::format("{}={:02}:{:02}:00", is_pbs ? "#PBS -l walltime" : "#SBATCH --time",
                     minutes / 60, minutes % 60);
}

std::vector<std::string> directives_for(const JobReport& report) {
  std::vector<std::string> lines;
  for (const auto& line : {memory_directive(report), time_directive(report.job)}) {
    if (line) lines.push_back(*line);
  }
  return lines;
}

}  // namespace jobwarden
