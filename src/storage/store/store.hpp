#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <variant>
#include <vector>

#include "base/calendar/time_zone.hpp"
#include "base/core/result.hpp"
#include "model/job/job_totals.hpp"
#include "model/job/node_standing.hpp"
#include "storage/store/job_filter.hpp"

namespace jobwarden {

enum class Saving : std::uint8_t {
  measured,  ///< By a run or a worker, which takes the place of only its own record.
  adding,    ///< An import, which changes no stored figure.
  replacing  ///< An import whose figures take the place of the stored ones.
};
enum class Saved : std::uint8_t { added, unchanged, extended, replaced };
enum class Detail : std::uint8_t { without_plots, with_plots };

/// The record that an import would go into.
struct ImportTarget {
  Job job;
  GuardHistory guard;
  bool has_own_times = false;  ///< Its span is the job's, and not just that of some samples.
};

struct FoundJob {
  std::int64_t key = 0;
  Time start;
  std::variant<std::monostate, std::int64_t, double, std::string> sorted_by;
};

using JobKeys = std::span<const std::int64_t>;
template <class Entry>
using TakePage = std::function<void(std::vector<Entry>)>;

/// Where job reports are kept. Every method throws Failure.
class Store {
 public:
  virtual ~Store() = default;

  /// All of it is stored or nothing. docs/storage.md says which records are one job. An import is
  /// refused if it would change stored figures, or if it is open which record it is for.
  virtual Saved save(const JobReport& report, Saving how) = 0;
  /// Nothing if the import would not keep any of a record.
  virtual std::optional<ImportTarget> target_of_import(const Job& job, Saving how) = 0;

  /// In the filter's order.
  virtual std::vector<FoundJob> search(const JobFilter& filter) = 0;
  /// These two leave out a job that has been deleted since the search.
  virtual std::map<std::int64_t, JobReport> reports(JobKeys keys, Detail detail) = 0;
  virtual std::map<std::int64_t, JobRow> rows(JobKeys keys, std::span<const JobFigure> figures) = 0;
  virtual bool holds_secrets(JobKeys keys) = 0;

  /// Of a job that reaches beyond the filter's period or a month, the part inside counts.
  virtual Usage usage(const JobFilter& filter, const UsageKeys& by, const TimeZone& zone) = 0;

  /// Not yet ranked. Without a start, the period is the 30 days up to the latest job's end.
  virtual NodeRanking nodes(const JobFilter& filter) = 0;

  /// The store is free for writers while `take` has a page.
  void report_pages(std::span<const FoundJob> jobs, Detail detail, const TakePage<JobReport>& take);
  void row_pages(std::span<const FoundJob> jobs, std::span<const JobFigure> figures,
                 const TakePage<JobRow>& take);
  bool hold_secrets(std::span<const FoundJob> jobs);

  std::vector<JobReport> find(const JobFilter& filter, Detail detail = Detail::with_plots);
  /// The same jobs in brief, each with these figures.
  std::vector<JobRow> list(const JobFilter& filter, std::span<const JobFigure> figures = {});
};

}  // namespace jobwarden
