#pragma once

#include <array>
#include <string>
#include <vector>

#include "analysis/input/input.hpp"

namespace jobwarden {

/// Where a sample CSV has what.
struct SampleHeader {
  enum Field : std::uint8_t { kTime, kNode, kMetric, kId, kValue, kOther };

  char separator = ',';
  std::size_t columns = 0;
  std::size_t named_columns = 0;  ///< Spreadsheets add empty ones at the end.
  std::array<std::size_t, kOther> position{};
  std::vector<std::string> lacking;
  std::string_view doubled;  ///< The name of a column that is there twice.

  Error doubling() const {
    return Error(fmt::format("the header has two columns named '{}'", doubled));
  }
  bool operator==(const SampleHeader&) const = default;
};

SampleHeader read_as_sample_header(std::string_view line, char separator);
bool is_sample_csv_header(std::string_view line);

/// Skips title rows. Without a header, throws Failure with what the likeliest line lacks.
SampleHeader find_sample_header(Input& input);

}  // namespace jobwarden
