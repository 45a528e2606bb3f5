#pragma once

#include "storage/sql/sql.hpp"
#include "storage/store/job_filter.hpp"

namespace jobwarden {

/// One thing that a filter asks of a job.
struct JobTest {
  std::string sql;
  std::string keys;             ///< Selects the jobs that pass from an index. Empty without one.
  bool in_start_order = false;  ///< That index is ordered by start.
};

/// Builds the parts of statements on the table `job`, and collects their parameters.
class JobQuery {
 public:
  template <class Value>
  std::string parameter(const Value& value) {
    parameters.push_back(sql_value(value));
    return "$" + std::to_string(parameters.size());
  }

  /// In the user's unit.
  std::string expression(const JobFigure& figure);
  /// In the stored unit, and spelled as in the schema's indexes.
  std::string stored_expression(const JobFigure& figure);

  std::vector<JobTest> tests(const JobFilter& filter);
  std::string where(const JobFilter& filter);

  SqlRow parameters;

 private:
  std::string parameters_for(const std::vector<std::string>& values);
  JobTest test_of(const JobCondition& condition);
  JobTest test_of(const Viewer& viewer);
};

std::string key_is_among(std::span<const std::int64_t> keys);

/// The same test, in a form for which neither engine uses an index.
std::string without_index(std::string_view test);

}  // namespace jobwarden
