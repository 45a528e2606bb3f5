#include "formats/sample_csv.hpp"

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "formats/csv_row.hpp"
#include "formats/numbers.hpp"

namespace jobwarden {
namespace {

enum Field : std::uint8_t { kTime, kNode, kMetric, kId, kValue };
constexpr auto kFieldNames =
    std::to_array<std::string_view>({"time", "node", "metric", "id", "value"});
constexpr std::string_view kSeparators = ",\t;|";
constexpr std::size_t kAbsent = std::string_view::npos;
constexpr std::size_t kMostLinesBeforeHeader = 50;

struct Header {
  char separator = ',';
  std::size_t columns = 0;
  std::size_t named_columns = 0;  // Spreadsheets add empty ones at the end.
  std::array<std::size_t, kFieldNames.size()> position{};
  std::vector<std::string> lacking;
  std::string_view repeated;
};

Header read_as_header(std::string_view line, char separator) {
  Header header{.separator = separator};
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
    if (std::ranges::count(names, name) > 1) header.repeated = name;
  }
  return header;
}

/// Skips title rows. Without a header, names what the likeliest line lacks.
Header find_header(Input& input) {
  std::string complaint = fmt::format("{} is empty", input.name());
  std::size_t fewest_lacking = kFieldNames.size() + 1;
  while (input.line_number() < kMostLinesBeforeHeader) {
    const auto line = input.next_line();
    if (!line) break;
    if (trim(*line).empty()) continue;
    for (const char separator : kSeparators) {
      Header header = read_as_header(*line, separator);
      const auto where = input.where();
      if (header.lacking.empty() && !header.repeated.empty()) {
        throw Failure("{}: the header has two columns named '{}'", where, header.repeated);
      }
      if (header.lacking.empty()) return header;
      if (header.lacking.size() >= fewest_lacking) continue;
      fewest_lacking = header.lacking.size();
      complaint = fmt::format("{}: expected the columns time,node,metric,id,value; {} lacks {}",
                              where, excerpt(*line), join(header.lacking, ", "));
    }
  }
  if (fewest_lacking == kFieldNames.size())
    complaint += ". A log of nvidia-smi needs its header too: record it without noheader";
  throw Failure("{}", complaint);
}

bool is_missing(std::string_view text) {
  if (text.size() > 4) return false;
  const std::string lower = lower_case(text);
  return lower.empty() || lower == "nan" || lower == "-nan" || lower == "n/a" || lower == "na";
}

class RowReader {
 public:
  RowReader(Input& input, Import& import)
      : header_(find_header(input)), input_(input), import_(import) {}

  Result<void> read(std::string_view line) {
    looks_cut_ = false;
    if (line.starts_with('#')) return {};
    auto split = row_.split(line, header_.separator);
    looks_cut_ = !split || (row_.cells().size() < header_.named_columns && !row_.is_blank());
    if (!split) return split;
    if (row_.is_blank()) return {};
    const auto& cells = row_.cells();
    if (cells.size() < header_.named_columns ||
        !std::all_of(
            cells.begin() + static_cast<std::ptrdiff_t>(std::min(header_.columns, cells.size())),
            cells.end(), [](auto cell) { return cell.empty(); })) {
      return because("expected {} cells, found {} in {}", header_.named_columns, cells.size(),
                     excerpt(line));
    }
    const auto time = parse_time(cell(kTime));
    if (!time) return take_as_header(line) ? Result<void>() : tl::unexpected(time.error());
    // Without its last digits a time is still a time.
    const std::size_t time_size = std::exchange(time_size_, cell(kTime).size());
    looks_cut_ = input_.line_was_cut() && header_.position[kTime] + 1 == cells.size() &&
                 time_size_ < time_size;
    if (looks_cut_) return because("the time is cut short");
    import_.times.add(*time, cell(kTime), input_);
    if (cell(kNode).empty()) return because("expected a node in {}", excerpt(line));
    if (cell(kMetric).empty()) return because("expected a metric in {}", excerpt(line));
    // Unseen in the file, such a character would silently make another series.
    for (const Field field : {kNode, kMetric, kId}) {
      if (std::ranges::any_of(cell(field), [](unsigned char c) { return c < ' '; }))
        return because("{} holds a control character", excerpt(cell(field)));
    }
    if (import_.catalogue.is_counter(cell(kMetric))) {
      return add(
          &NodeSamples::counters, *time,
          +[](std::string_view text) { return parse_counter(text); });
    }
    return add(&NodeSamples::gauges, *time, parse_gauge);
  }

  bool looks_cut() const { return looks_cut_; }

 private:
  std::string_view cell(Field field) const { return row_.cells()[header_.position.at(field)]; }

  /// Files joined with cat repeat the header.
  bool take_as_header(std::string_view line) {
    Header header = read_as_header(line, header_.separator);
    if (!header.lacking.empty()) return false;
    header_ = std::move(header);
    return true;
  }

  template <class Value>
  Result<void> add(ByName<ByName<Track<Value>>> NodeSamples::* tracks, Time time,
                   Result<Value> (*parse)(std::string_view)) {
    Reading<Value> reading{time, std::nullopt};
    if (!is_missing(cell(kValue))) {
      const auto value = decimal_mark_.with_point(cell(kValue)).and_then(parse);
      if (!value) return because("{}: {}", cell(kMetric), value.error());
      reading.value = *value;
    }
    NodeSamples& node = entry(import_.samples.nodes, cell(kNode));
    auto& readings = entry(entry(node.*tracks, cell(kMetric)), cell(kId)).readings;
    // Losing one digit divides by ten.
    looks_cut_ = !readings.empty() && reading.value &&
                 *reading.value < readings.back().value.value_or(0) / 5;
    readings.push_back(reading);
    return {};
  }

  Header header_;
  const Input& input_;
  Import& import_;
  std::size_t time_size_ = 0;
  CsvRow row_;
  DecimalMark decimal_mark_{header_.separator};
  bool looks_cut_ = false;
};

}  // namespace

bool is_sample_csv_header(std::string_view line) {
  return std::ranges::any_of(
      kSeparators, [&](char separator) { return read_as_header(line, separator).lacking.empty(); });
}

void read_sample_csv(Input& input, Import& import) {
  RowReader reader(input, import);
  while (const auto line = input.next_line()) {
    const auto read = reader.read(*line);
    if (input.line_was_cut() && reader.looks_cut()) {
      import.warn(read ? fmt::format("{}: the last line, {}, has no line end and a shorter value "
                                     "than before; it may be cut short",
                                     input.where(), excerpt(*line))
                       : input.cut_line_warning(*line));
    } else if (!read) {
      throw Failure("{}: {}", input.where(), read.error());
    }
  }
}

}  // namespace jobwarden
