#pragma once

#include "front/web/views.hpp"

namespace jobwarden {

struct JobTable {
  std::string_view label;
  std::span<const JobRow> rows;
  std::span<const JobFigure> figures;  ///< Those of the rows.
  /// Set in the list of jobs, whose headings then sort it, and whose rows can be chosen.
  const JobFilter* sorted_by = nullptr;
};

std::string job_table(const Question& question, const JobTable& table);

}  // namespace jobwarden
