#pragma once

#include <unordered_map>

#include "analysis/import/packed_readings.hpp"
#include "analysis/import/sample_header.hpp"
#include "analysis/input/csv_row.hpp"
#include "analysis/input/numbers.hpp"
#include "analysis/input/quick_cells.hpp"
#include "analysis/input/row_times.hpp"
#include "analysis/input/time_check.hpp"
#include "base/calendar/time_zone.hpp"
#include "model/samples/catalogue.hpp"

namespace jobwarden {

/// What the lines before have settled about a sample CSV.
struct SampleDialect {
  SampleHeader header;
  DecimalMark decimal_mark{header.separator};

  bool operator==(const SampleDialect&) const = default;
};

/// Parses some lines of a sample CSV at a time. One instance serves one thread.
///
/// Most rows have the time and the node of the row before, and the series that followed that row's
/// the last time. Then only the value is parsed. Where rows come in no such order, their nodes and
/// series are looked up among the known ones. Every other row takes the plain path, which makes
/// all the checks and sets up what to expect.
class SampleLines {
 public:
  SampleLines(const Catalogue& catalogue, TimeZone zone, PackedReadings& numbers)
      : catalogue_(catalogue), zone_(std::move(zone)), numbers_(numbers) {}

  struct Parsed {
    ReadingBatch readings;
    TimeCheck times;
    std::size_t lines = 0;  ///< Up to and with a bad one.
    std::size_t last_time_size = 0;
    std::optional<std::string> error;
  };

  /// `text` is whole lines, followed by kCellPadding bytes. The result lasts until the next call.
  const Parsed& parse(std::string_view text, const SampleDialect& dialect);

  /// The same for a last line with no end. `time_size` is that of the row before.
  const Parsed& parse_unended(std::string_view line, const SampleDialect& dialect,
                              std::size_t time_size);
  /// Whether that line lacks cells or digits. Ask before appending its reading.
  bool looks_cut() const;

  /// After the lines.
  const SampleDialect& dialect() const { return dialect_; }

 private:
  struct Series {
    KnownText metric;
    KnownText id;
    std::uint32_t number = 0;
    bool is_counter = false;
    Series* follower = nullptr;
  };

  struct Node {
    KnownText name;
    ReadingBatch::Node in_batch;
  };

  static constexpr unsigned kCacheBits = 14;

  void start(const SampleDialect& dialect);
  void note_columns();

  const char* read_expected_rows(const char* at, const char* end);
  bool take_expected_cells(const Series& series, const char*& at, const char* end,
                           std::uint64_t& value) const;
  bool take_expected_cell(SampleHeader::Field field, const Series& series, const char*& at,
                          const char* end, std::uint64_t& value) const;
  std::pair<double, const char*> take_level(const char* at, const char* end) const;

  const char* read_known_rows(const char* at, const char* end);
  bool read_known_row(const char*& at, const char* end);
  Node* known_node(std::string_view name);
  Series* known_series(std::string_view metric, std::string_view id);
  Result<void> read_row(std::string_view line);
  Result<void> take_header(std::string_view line, const std::string& why_no_row);
  Result<void> take_node();
  Result<void> take_series();
  Result<void> take_value(const Series& series);
  std::string_view cell(SampleHeader::Field field) const {
    return row_.cells()[dialect_.header.position.at(field)];
  }

  struct TextHash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  const Catalogue& catalogue_;
  TimeZone zone_;
  PackedReadings& numbers_;
  std::unordered_map<std::string, Node, TextHash, std::equal_to<>> nodes_;
  std::unordered_map<std::string, Series> series_;  // By metric, line feed and id.
  // Those that were last looked up, by their hash.
  std::vector<Node*> node_cache_ = std::vector<Node*>(1U << kCacheBits);
  std::vector<Series*> series_cache_ = std::vector<Series*>(1U << kCacheBits);
  RowTimes row_times_{zone_};
  std::string key_;

  SampleDialect dialect_;
  std::vector<SampleHeader::Field> columns_;
  bool has_usual_columns_ = false;
  CsvRow row_;
  Parsed parsed_;

  // Of the row before. They hold only if it is set.
  Series* last_series_ = nullptr;
  KnownText time_;
  KnownText node_;
  bool is_spelled_plainly_ = false;

  std::optional<std::uint64_t> last_value_;
  std::size_t least_time_size_ = 0;
  bool lacks_cells_ = false;
};

}  // namespace jobwarden
