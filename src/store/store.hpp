#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "job/job_totals.hpp"
#include "store/job_filter.hpp"

namespace jobwarden {

enum class Saved : std::uint8_t { added, unchanged, replaced };
enum class Detail : std::uint8_t { without_plots, with_plots };

/// Where job reports are kept. Every method throws Failure.
class Store {
 public:
  virtual ~Store() = default;

  /// Records with the same cluster and id that overlap in time and nodes are one job. This one
  /// takes their place and inherits what it lacks; but a scheduler's record keeps its times, and
  /// only gains what it lacks. All of it is stored or nothing.
  virtual Saved save(const JobReport& report) = 0;

  virtual std::vector<JobReport> find(const JobFilter& filter,
                                      Detail detail = Detail::with_plots) = 0;

  /// The same jobs in brief, each with these figures.
  virtual std::vector<JobRow> list(const JobFilter& filter, std::span<const JobFigure> figures) = 0;

  /// Of a job that reaches beyond the filter's period or a month, the part inside counts.
  virtual Usage usage(const JobFilter& filter, UsageKey by) = 0;
};

}  // namespace jobwarden
