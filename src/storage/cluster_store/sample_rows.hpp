#pragma once

#include <map>

#include "model/spool/spool_format.hpp"
#include "storage/sql/postgres_connection.hpp"

/// Agents' rounds as rows of `sample` and `sample_layout`.
namespace jobwarden {

/// Names the values of a row: first its counts, which have ranges, then its levels.
struct SampleLayout {
  std::vector<std::string> names;
  std::vector<std::string> ids;
  std::vector<std::int64_t> ranges;
  std::vector<std::string> missing;
  std::vector<std::string> reasons;
  std::vector<std::string> notes;
  std::int64_t node_cpus = 0;
  std::vector<std::string> gpu_places;
};

struct SampleRow {
  Time time;
  Duration monotonic{};
  std::int64_t boot = 0;
  std::int64_t opening = 0;
  Duration step{};
  bool names_cluster = false;  ///< If not, it matches any.
  const SampleLayout* layout = nullptr;
  std::optional<std::string> job_cpus;  ///< Set in the rows of the job's own cgroup.
  std::vector<std::int64_t> counts;
  std::vector<double> levels;
};

void insert_samples(PostgresConnection& store, const std::vector<const NodeRound*>& rounds);

/// Reads one job's samples.
class SampleReader {
 public:
  SampleReader(PostgresConnection& store, std::string cluster, std::vector<std::string> cgroups,
               Span span)
      : store_(store), cluster_(std::move(cluster)), cgroups_(std::move(cgroups)), span_(span) {}

  /// In time order. The layouts are valid until the next call.
  std::vector<SampleRow> read(const std::string& node);

 private:
  const SampleLayout& layout(std::int64_t key);

  PostgresConnection& store_;
  std::string cluster_;
  std::vector<std::string> cgroups_;  // The names that the job's may have.
  Span span_;
  std::map<std::int64_t, SampleLayout> layouts_;
};

/// Samples before this may be gone.
Time samples_gone_before(PostgresConnection& store);

}  // namespace jobwarden
