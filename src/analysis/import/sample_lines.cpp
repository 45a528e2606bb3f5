#include "analysis/import/sample_lines.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/import/series_limits.hpp"
#include "base/calendar/parse_time.hpp"
#include "base/core/text.hpp"

namespace jobwarden {
namespace {

using enum SampleHeader::Field;

/// Whether the cell would read the same without its quotes.
bool needs_no_quotes(std::string_view cell, char separator) {
  return !cell.starts_with('"') && cell.find(separator) == std::string_view::npos;
}

const char* after_line_end(const char* at, const char* end) {
  return at + (*at == '\r' && at + 1 < end && at[1] == '\n' ? 2 : 1);
}

}  // namespace

void SampleLines::start(const SampleDialect& dialect) {
  parsed_.readings.clear();
  parsed_ = {std::move(parsed_.readings)};
  dialect_ = dialect;
  note_columns();
}

void SampleLines::note_columns() {
  columns_.assign(dialect_.header.columns, kOther);
  constexpr std::array kUsual{kTime, kNode, kMetric, kId, kValue};
  for (const auto field : kUsual) columns_.at(dialect_.header.position.at(field)) = field;
  has_usual_columns_ = std::ranges::equal(columns_, kUsual);
  last_series_ = nullptr;
}

const SampleLines::Parsed& SampleLines::parse(std::string_view text, const SampleDialect& dialect) {
  start(dialect);
  const char* end = text.data() + text.size();
  // Every so often the plain path gets a few rows, in case an order has begun.
  constexpr std::size_t kMissesInARow = 4;
  std::size_t misses = 0;
  for (const char* at = text.data(); at < end;) {
    const char* miss = read_expected_rows(at, end);
    misses = std::exchange(at, miss) == miss ? misses + 1 : 0;
    if (misses % kMissesInARow == kMissesInARow - 1) at = read_known_rows(at, end);
    if (at == end) break;
    const std::string_view line(at, std::find_if(at, end, is_line_end));
    ++parsed_.lines;
    if (const auto read = read_row(line); !read) {
      parsed_.error = read.error().message;
      break;
    }
    at = after_line_end(at + line.size(), end);
  }
  return parsed_;
}

const SampleLines::Parsed& SampleLines::parse_unended(std::string_view line,
                                                      const SampleDialect& dialect,
                                                      std::size_t time_size) {
  start(dialect);
  parsed_.lines = 1;
  least_time_size_ = time_size;
  lacks_cells_ = false;
  if (const auto read = read_row(line); !read) parsed_.error = read.error().message;
  least_time_size_ = 0;
  return parsed_;
}

bool SampleLines::looks_cut() const {
  if (parsed_.error) return lacks_cells_;
  if (last_series_ == nullptr || !last_value_) return false;
  const auto number = [&](std::uint64_t bits) {
    return last_series_->is_counter ? static_cast<double>(bits) : std::bit_cast<double>(bits);
  };
  // Losing one digit divides by ten.
  const auto before = numbers_.last_value(node_.text(), last_series_->number);
  return before && number(*last_value_) < number(*before) / 5;
}

// The quick path. The text ends with a line end, which no cell holds, so nothing runs past it.

/// The number and its end, which is `at` if it is for the plain path to judge.
std::pair<double, const char*> SampleLines::take_level(const char* at, const char* end) const {
  double level = 0;
  const auto [stop, error] = std::from_chars(at, end, level);
  const bool is_plain = error == std::errc{} && std::isfinite(level) &&
                        (dialect_.decimal_mark.is_point() || std::find(at, stop, '.') == stop);
  return {level, is_plain ? stop : at};
}

[[gnu::always_inline]] inline bool SampleLines::take_expected_cell(SampleHeader::Field field,
                                                                   const Series& series,
                                                                   const char*& at, const char* end,
                                                                   std::uint64_t& value) const {
  if (field == kTime) return time_.skip(at, end);
  if (field == kNode) return node_.skip(at, end);
  if (field == kMetric) return series.metric.skip(at, end);
  if (field == kId) return series.id.skip(at, end);
  if (field == kValue && series.is_counter) return take_digits(at, value);
  if (field == kValue) {
    const auto [level, stop] = take_level(at, end);
    value = std::bit_cast<std::uint64_t>(level);
    return std::exchange(at, stop) != stop;
  }
  while (*at != dialect_.header.separator && *at != '"' && !is_line_end(*at)) ++at;
  return true;
}

[[gnu::always_inline]] inline bool SampleLines::take_expected_cells(const Series& series,
                                                                    const char*& at,
                                                                    const char* end,
                                                                    std::uint64_t& value) const {
  const char separator = dialect_.header.separator;
  // Spelled out, this leaves the compiler no decision about the columns.
  if (has_usual_columns_) {
    const auto skip = [&](const KnownText& text) __attribute__((always_inline)) {
      if (!text.skip(at, end)) return false;
      return *at++ == separator;
    };
    return skip(time_) && skip(node_) && skip(series.metric) && skip(series.id) &&
           take_expected_cell(kValue, series, at, end, value);
  }
  for (const auto& field : columns_) {
    if (&field != columns_.data() && *at++ != separator) return false;
    if (!take_expected_cell(field, series, at, end, value)) return false;
  }
  return true;
}

/// Returns the start of the first row that is not as expected.
const char* SampleLines::read_expected_rows(const char* at, const char* end) {
  if (last_series_ == nullptr || !is_spelled_plainly_) return at;
  Series* last = last_series_;
  std::size_t rows = 0;
  for (; at < end && *at != '#' && last->follower != nullptr; ++rows) {
    const char* cursor = at;
    std::uint64_t value = 0;
    if (!take_expected_cells(*last->follower, cursor, end, value) || !is_line_end(*cursor) ||
        cursor - at > std::ptrdiff_t{kLongestLine})
      break;
    last = last->follower;
    parsed_.readings.add(last->number, value);
    at = after_line_end(cursor, end);
  }
  parsed_.lines += rows;
  last_series_ = last;
  return at;
}

// The path for rows in no order.

SampleLines::Node* SampleLines::known_node(std::string_view name) {
  Node*& cached = node_cache_[hash_of_cell(name) >> (64 - kCacheBits)];
  if (cached != nullptr && cached->name.is(name)) return cached;
  const auto found = nodes_.find(name);
  return cached = found == nodes_.end() ? nullptr : &found->second;
}

SampleLines::Series* SampleLines::known_series(std::string_view metric, std::string_view id) {
  Series*& cached = series_cache_[hash_of_cell(id, hash_of_cell(metric)) >> (64 - kCacheBits)];
  if (cached != nullptr && cached->metric.is(metric) && cached->id.is(id)) return cached;
  const auto found = series_.find(key_.assign(metric).append(1, '\n').append(id));
  return cached = found == series_.end() ? nullptr : &found->second;
}

[[gnu::always_inline]] inline bool SampleLines::read_known_row(const char*& at, const char* end) {
  const char separator = dialect_.header.separator;
  std::array<std::string_view, kOther + 1> cells;
  const char* cursor = at;
  for (const auto& field : columns_) {
    if (&field != columns_.data() && *cursor++ != separator) return false;
    if (*cursor == '"' || *cursor == ' ') return false;
    cells[field] = take_cell(cursor, separator);
  }
  if (!is_line_end(*cursor) || cursor - at > std::ptrdiff_t{kLongestLine}) return false;
  Node* node = known_node(cells[kNode]);
  const Series* series = known_series(cells[kMetric], cells[kId]);
  const auto time = row_times_.parse(cells[kTime]);
  const char* digit = cells[kValue].data();
  std::uint64_t value = 0;
  if (node == nullptr || series == nullptr || !time ||
      !take_expected_cell(kValue, *series, digit, end, value) || digit != cells[kValue].end())
    return false;
  ++parsed_.lines;
  parsed_.last_time_size = cells[kTime].size();
  if (!parsed_.times.covers(*time)) parsed_.times.add(*time, cells[kTime], {}, parsed_.lines);
  parsed_.readings.set_node(node->in_batch);
  parsed_.readings.set_time(*time);
  parsed_.readings.add(series->number, value);
  at = after_line_end(cursor, end);
  return true;
}

/// Returns the start of the first row that it has not read.
const char* SampleLines::read_known_rows(const char* at, const char* end) {
  constexpr int kMostAtOnce = 256;
  for (int rows = 0; rows < kMostAtOnce && at < end && *at != '#' && read_known_row(at, end);
       ++rows)
    last_series_ = nullptr;
  return at;
}

// The plain path.

Result<void> SampleLines::read_row(std::string_view line) {
  if (line.size() > kLongestLine) return because("{}", line_too_long());
  if (line.empty() || line.starts_with('#')) return {};
  const SampleHeader& header = dialect_.header;
  auto split = row_.split(line, header.separator);
  if (split && row_.is_blank()) return {};
  const std::span cells = row_.cells();
  lacks_cells_ = !split || cells.size() < header.named_columns;
  if (!split) return split;
  if (lacks_cells_ || !std::ranges::all_of(cells.subspan(std::min(header.columns, cells.size())),
                                           &std::string_view::empty)) {
    return because("expected {} cells, found {} in {}", header.named_columns, cells.size(),
                   excerpt(line));
  }
  const bool is_first = last_series_ == nullptr;
  if (is_first || cell(kTime) != time_.text()) {
    const auto time = parse_time(cell(kTime), zone_);
    if (!time) return take_header(line, time.error().message);
    // Without its last digits a time is still a time.
    lacks_cells_ =
        header.position[kTime] + 1 == cells.size() && cell(kTime).size() < least_time_size_;
    if (lacks_cells_) return because("the time is cut short");
    time_.assign(cell(kTime));
    parsed_.last_time_size = cell(kTime).size();
    parsed_.times.add(*time, cell(kTime), {}, parsed_.lines);
    parsed_.readings.set_time(*time);
  }
  if (cell(kNode).empty()) return because("expected a node in {}", excerpt(line));
  if (cell(kMetric).empty()) return because("expected a metric in {}", excerpt(line));
  if (is_first || cell(kNode) != node_.text()) {
    if (auto taken = take_node(); !taken) return taken;
  }
  is_spelled_plainly_ = needs_no_quotes(time_.text(), header.separator) &&
                        needs_no_quotes(node_.text(), header.separator);
  return take_series();
}

/// Files joined with cat repeat the header.
Result<void> SampleLines::take_header(std::string_view line, const std::string& why_no_row) {
  SampleHeader header = read_as_sample_header(line, dialect_.header.separator);
  if (!header.lacking.empty()) return because("{}", why_no_row);
  if (!header.doubled.empty()) return tl::unexpected(header.doubling());
  dialect_.header = std::move(header);
  note_columns();
  return {};
}

Result<void> SampleLines::take_node() {
  auto known = nodes_.find(cell(kNode));
  if (known == nodes_.end()) {
    if (auto checked = check_name(cell(kNode)); !checked) return checked;
    known = nodes_.emplace(cell(kNode), Node{KnownText(cell(kNode))}).first;
    known->second.in_batch.name = known->first;
  }
  node_.assign(known->first);
  parsed_.readings.set_node(known->second.in_batch);
  return {};
}

Result<void> SampleLines::take_series() {
  key_.assign(cell(kMetric)).append(1, '\n').append(cell(kId));
  auto known = series_.find(key_);
  if (known == series_.end()) {
    for (const auto field : {kMetric, kId}) {
      if (auto checked = check_name(cell(field)); !checked) return checked;
    }
    const bool is_counter = catalogue_.is_counter(cell(kMetric));
    const auto number = numbers_.number(cell(kMetric), cell(kId), is_counter);
    known = series_
                .emplace(key_,
                         Series{KnownText(cell(kMetric)), KnownText(cell(kId)), number, is_counter})
                .first;
  }
  Series& series = known->second;
  const char separator = dialect_.header.separator;
  if (last_series_ != nullptr && needs_no_quotes(cell(kMetric), separator) &&
      needs_no_quotes(cell(kId), separator))
    last_series_->follower = &series;
  last_series_ = &series;
  return take_value(series);
}

Result<void> SampleLines::take_value(const Series& series) {
  last_value_.reset();
  if (says_no_value(cell(kValue))) {
    parsed_.readings.add_missing(series.number);
    return {};
  }
  const auto bits =
      dialect_.decimal_mark.with_point(cell(kValue)).and_then([&](std::string_view text) {
        if (series.is_counter) return parse_counter(text);
        return parse_gauge(text).map(
            [](double level) { return std::bit_cast<std::uint64_t>(level); });
      });
  if (!bits) return because("{}: {}", cell(kMetric), bits.error().message);
  last_value_ = *bits;
  parsed_.readings.add(series.number, *bits);
  return {};
}

}  // namespace jobwarden
