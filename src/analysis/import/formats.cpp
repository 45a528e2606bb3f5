#include "analysis/import/formats.hpp"

#include <algorithm>

#include "analysis/import/gpu_log_header.hpp"
#include "analysis/import/likwid_tables.hpp"
#include "analysis/import/likwid_timeline.hpp"
#include "analysis/import/line_protocol.hpp"
#include "analysis/import/prometheus.hpp"
#include "analysis/import/sample_header.hpp"
#include "analysis/import/smi_tables.hpp"
#include "analysis/import/sysstat.hpp"
#include "base/core/text.hpp"

namespace jobwarden {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t kMostTitleLines = 50;

struct Stranger {
  std::string_view mark;
  bool is_at_start;
  std::string_view what;
};

constexpr auto kStrangers = std::to_array<Stranger>({
    {"PK\x03\x04", true, "a zip file or a spreadsheet; unpack it, or save the sheet as CSV"},
    {"\xd0\xcf\x11\xe0", true, "a spreadsheet; save the sheet as CSV"},
    {"PAR1", true, "a Parquet file; write it as CSV"},
    {"SQLite format 3", true, "an SQLite database; to read a store, give it as --store"},
    {"\x96\xd5", true, "sysstat's own record; `sadf -d FILE -- -A` turns it into text"},
    {"\xfd"
     "7zXZ",
     true, "packed with xz; unpack it"},
    {"BZh", true, "packed with bzip2; unpack it"},
    {"\0ustar"sv, false, "a tar archive; unpack it"},
    {"==NVSMI LOG==", false, "from `nvidia-smi -q`; record plain `nvidia-smi -l`, or --query-gpu"},
    {"<nvidia_smi_log>", false, "from `nvidia-smi -q -x`; record --query-gpu with --format=csv"},
    {"ROCm System Management", false, "from rocm-smi; record `amd-smi metric --csv`"},
    {"\"sysstat\"", false, "from `sadf -j`; use `sadf -d`"},
    {"<sysstat", false, "from `sadf -x`; use `sadf -d`"},
    {" CPU)", false, "from sar, mpstat or iostat; `sadf -d` prints sysstat's records for programs"},
    {" => ", false, "from `promtool query`; ask /api/v1/query, or use `promtool tsdb dump`"},
    {"top - ", true, "from top"},
    {"JobID", false, "from sacct, which `jobwarden job backfill` reads"},
    {"\"job_id\"", false, "from sacct, which `jobwarden job backfill` reads"},
    {"#datatype", false, "InfluxDB's annotated CSV; export line protocol instead"},
    {"<", true, "XML or HTML, such as a server's error page"},
    {"{", true, "JSON; for a job archive, give its folder"},
    {"[", true, "JSON; for a job archive, give its folder"},
    {"\0"sv, false, "binary, or UTF-16 without a byte order mark; save text as UTF-8"},
});

std::optional<Format> format_of_line(std::string_view line, const Catalogue& catalogue) {
  if (is_sample_csv_header(line)) return Format::sample_csv;
  if (is_likwid_line(line)) return Format::likwid;
  if (is_sadf_line(line)) return Format::sadf;
  if (is_prometheus_line(line)) return Format::prometheus;
  if (SmiTables::is_title(line) || GpuLogHeader::parse(line, catalogue)) return Format::gpu_log;
  if (is_protocol_line(line)) return Format::line_protocol;
  return std::nullopt;
}

/// A sample CSV that lacks a column must not pass for a wide one. Its own reader says what is
/// wrong.
bool resembles_sample_header(std::string_view line) {
  return std::ranges::any_of(",\t;|"sv, [&](char separator) {
    const auto lacking = read_as_sample_header(line, separator).lacking;
    const auto has = [&](const char* name) { return std::ranges::count(lacking, name) == 0; };
    return lacking.size() <= 3 && (has("metric") || (has("value") && lacking.size() < 3));
  });
}

std::string what_it_seems(std::string_view start, const std::vector<std::string_view>& lines) {
  for (const auto& [mark, is_at_start, what] : kStrangers) {
    if (is_at_start ? trim(start).starts_with(mark) : start.find(mark) != std::string_view::npos)
      return std::string(what);
  }
  const std::string_view first = lines.front();
  if (first.find_first_of(",;\t") == std::string_view::npos)
    return fmt::format("text that starts with {}", excerpt(first));
  if (first.find_first_of("0123456789") == 0 || first.find(" MiB") != std::string_view::npos ||
      first.ends_with(" %") || first.ends_with(" W"))
    return fmt::format(
        "a table without a header, as it starts with {}; record nvidia-smi without noheader",
        excerpt(first));
  return fmt::format("a table, but {} has no column for the time; --column 'HEADING=time' names it",
                     excerpt(first));
}

}  // namespace

std::set<std::string> headings_in(std::string_view start,
                                  const std::vector<ColumnMeaning>& columns) {
  const auto lines = filled_lines(start);
  for (const auto line : std::span(lines).first(std::min(lines.size(), kMostTitleLines))) {
    const auto header = WideHeader::parse(line, columns);
    if (!header) continue;
    std::set<std::string> headings;
    for (const WideColumn& column : header->columns) headings.insert({column.heading, column.name});
    return headings;
  }
  return {};
}

Format detect_format(std::string_view start, const std::string& file, const Catalogue& catalogue,
                     const std::vector<ColumnMeaning>& columns) {
  const auto lines = filled_lines(start);
  if (lines.empty()) return Format::sample_csv;
  const auto is_named = [headings = headings_in(start, columns)](const ColumnMeaning& column) {
    return headings.contains(column.heading);
  };
  const bool is_json = lines.front().starts_with('{') && !is_prometheus_line(lines.front());
  if (is_json && is_prometheus_answer(start)) return Format::prometheus_answers;
  if (!is_json) {
    if (std::ranges::any_of(columns, is_named)) return Format::wide_csv;
    if (std::ranges::any_of(lines, is_timeline_header)) return Format::likwid_timeline;
    for (const auto line : lines) {
      if (const auto format = format_of_line(line, catalogue)) return *format;
    }
    if (std::ranges::any_of(lines, resembles_sample_header)) return Format::sample_csv;
    if (!headings_in(start, columns).empty()) return Format::wide_csv;
  }
  throw Failure(
      "{}:1: this seems to be {}. jobwarden reads CSVs with a time column, nvidia-smi, dcgmi dmon, "
      "amd-smi "
      "--csv, "
      "LIKWID, sadf, InfluxDB line protocol, Prometheus and ClusterCockpit's job archives",
      file, what_it_seems(start, lines));
}

}  // namespace jobwarden
