#pragma once

#include <map>

#include "base/calendar/time_zone.hpp"
#include "model/job/job_notice.hpp"

namespace jobwarden {

/// One of sacct's records, by the names of its columns in lower case.
class SacctRow {
 public:
  using Cells = std::map<std::string_view, std::string_view>;

  SacctRow(Cells cells, const TimeZone& zone) : zone_(zone), cells_(std::move(cells)) {}

  /// Whether the cells of a fixed form have it, as they do not when they are in the wrong columns.
  bool is_aligned() const;
  /// Nothing for a step, or a job that never started. Throws Failure.
  std::optional<JobNotice> notice() const;

 private:
  std::optional<std::string> text(std::string_view column) const;
  std::optional<Time> time(std::string_view column) const;
  Request request(std::size_t nodes) const;
  std::string even_cpus(std::size_t nodes) const;

  const TimeZone& zone_;
  Cells cells_;
};

}  // namespace jobwarden
