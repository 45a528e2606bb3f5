#include "analysis/import/sample_header.hpp"

#include <algorithm>

#include "analysis/input/csv_row.hpp"
#include "base/core/text.hpp"

namespace jobwarden {
namespace {

constexpr auto kFieldNames =
    std::to_array<std::string_view>({"time", "node", "metric", "id", "value"});
constexpr std::string_view kSeparators = ",\t;|";
constexpr std::size_t kAbsent = std::string_view::npos;
constexpr std::size_t kMostLinesBeforeHeader = 50;

}  // namespace

SampleHeader read_as_sample_header(std::string_view line, char separator) {
  SampleHeader header{.separator = separator};
  CsvRow row;
  std::vector<std::string> names;
  if (row.split(line, separator)) {
    for (const auto cell : row.cells()) {
      names.push_back(lower_case(cell));
      if (!cell.empty()) header.named_columns = names.size();
    }
  }
  header.columns = names.size();
  for (std::size_t field = 0; field < kFieldNames.size(); ++field) {
    const std::string_view name = kFieldNames.at(field);
    const auto found = std::ranges::find(names, name);
    header.position.at(field) = found == names.end() ? kAbsent : found - names.begin();
    if (found == names.end()) header.lacking.emplace_back(name);
    if (std::ranges::count(names, name) > 1) header.doubled = name;
  }
  return header;
}

SampleHeader find_sample_header(Input& input) {
  std::string complaint = fmt::format("{} is empty", input.name());
  std::size_t fewest_lacking = kFieldNames.size() + 1;
  while (input.line_number() < kMostLinesBeforeHeader) {
    const auto line = input.next_line();
    if (!line) break;
    if (trim(*line).empty()) continue;
    for (const char separator : kSeparators) {
      SampleHeader header = read_as_sample_header(*line, separator);
      const auto where = input.where();
      if (header.lacking.empty() && !header.doubled.empty()) {
        throw Failure("{}: {}", where, header.doubling().message);
      }
      if (header.lacking.empty()) return header;
      if (header.lacking.size() >= fewest_lacking) continue;
      fewest_lacking = header.lacking.size();
      complaint = fmt::format("{}: expected the columns time,node,metric,id,value; {} lacks {}",
                              where, excerpt(*line), join(header.lacking, ", "));
    }
  }
  throw Failure("{}", complaint);
}

bool is_sample_csv_header(std::string_view line) {
  return std::ranges::any_of(kSeparators, [&](char separator) {
    return read_as_sample_header(line, separator).lacking.empty();
  });
}

}  // namespace jobwarden
