#pragma once

#include <span>

#include "job/job_totals.hpp"
#include "store/job_filter.hpp"
#include "store/sql.hpp"

/// Choosing and sorting jobs in SQL. The caller holds the transaction.
namespace jobwarden {

/// Builds the parts of one statement on the table `job`, and collects their parameters.
class JobQuery {
 public:
  template <class Value>
  std::string parameter(const Value& value) {
    parameters.push_back(sql_value(value));
    return "$" + std::to_string(parameters.size());
  }

  std::string expression(const JobFigure& figure);
  std::string where(const JobFilter& filter);
  std::string order_and_limit(const JobFilter& filter);

  SqlRow parameters;
};

std::vector<std::int64_t> find_job_keys(SqlConnection& database, const JobFilter& filter);

std::vector<JobRow> list_jobs(SqlConnection& database, const JobFilter& filter,
                              std::span<const JobFigure> figures);

}  // namespace jobwarden
