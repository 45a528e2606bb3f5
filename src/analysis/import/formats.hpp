#pragma once

#include <set>

#include "analysis/import/wide_header.hpp"

namespace jobwarden {

enum class Format : std::uint8_t {
  sample_csv,
  wide_csv,
  line_protocol,
  prometheus,
  prometheus_answers,
  sadf,
  likwid,
  likwid_timeline,
  gpu_log
};

/// By the start of a file. Throws Failure with what it seems to be, if it is none of them.
Format detect_format(std::string_view start, const std::string& file, const Catalogue& catalogue,
                     const std::vector<ColumnMeaning>& columns);

/// Those of a wide CSV, by its start.
std::set<std::string> headings_in(std::string_view start,
                                  const std::vector<ColumnMeaning>& columns);

}  // namespace jobwarden
