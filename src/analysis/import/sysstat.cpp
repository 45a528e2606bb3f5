#include "analysis/import/sysstat.hpp"

#include <algorithm>

#include "analysis/input/csv_row.hpp"
#include "analysis/input/numbers.hpp"
#include "base/calendar/parse_time.hpp"

namespace jobwarden {
namespace {

constexpr std::size_t kFirstOwnColumn = 3;  // After the host, the interval and the time.

/// The separator, if the line is a header. A spreadsheet may have changed it.
std::optional<char> sadf_separator(std::string_view line) {
  const std::string start = lower_case(line.substr(0, 40));
  const auto host = start.find("# hostname");
  const auto interval = start.find("interval");
  if (host > 1 || interval == std::string::npos) return std::nullopt;
  const auto at = start.find_first_of(";,\t");
  return at < interval ? std::optional(start[at]) : std::nullopt;
}

/// `-u ALL` has other names for nearly the same shares.
std::string_view usual_name(std::string_view name) {
  if (name == "%usr") return "%user";
  return name == "%sys" ? "%system" : name;
}

void add_device(std::string_view key, std::string_view device, LabelledLine& line) {
  if (key != "cpu") {
    line.labels.push_back({key, device});
    return;
  }
  if (device.starts_with("cpu")) device.remove_prefix(3);
  line.labels.push_back({key, device == "-1" || device == "all" ? "cpu-total" : device});
}

class Sadf final : public LabelledFormat {
 public:
  const LabelledKind& kind() const override {
    static constexpr LabelledKind kKind{"sysstat"};
    return kKind;
  }
  std::unique_ptr<LabelledFormat> clone() const override { return std::make_unique<Sadf>(*this); }
  std::string state() const override { return header_ + mark_.seen(); }

  Result<void> split(std::string_view text, LabelledLine& line) override {
    if (const auto separator = text.front() < '0' ? sadf_separator(text) : std::nullopt)
      return take_header(text, *separator);
    if (auto split = row_.split(text, separator_); !split) return split;
    std::span cells = row_.cells();
    while (!cells.empty() && cells.back().empty()) cells = cells.first(cells.size() - 1);
    // Restarts and comments have no interval.
    if (cells.empty() || text.starts_with('#') || is_ragged_ ||
        (cells.size() > 1 && cells[1] == "-1"))
      return {};
    const std::size_t expected = header_.empty() ? kFirstOwnColumn + 3 : names_.size();
    if (cells.size() != expected) {
      if (header_.empty() && cells.size() < 3) return {};  // A title.
      return because("expected {} cells, found {} in {}", expected, cells.size(), excerpt(text));
    }
    line.node = cells[0];
    line.time = cells[2];
    if (header_.empty()) {
      // The value's name says what kind of device it is of.
      const std::string_view name = cells[4];
      const bool is_of_net = name.starts_with("rx") || name.starts_with("tx");
      add_device(name.starts_with('%') ? "cpu" : (is_of_net ? "iface" : "dev"), cells[3], line);
      if (cells[3] == "-") line.labels.clear();
      return add_field(name, cells[5], line);
    }
    for (std::size_t at = kFirstOwnColumn; at < cells.size(); ++at) {
      if (is_device_[at]) {
        add_device(names_[at], cells[at], line);
      } else if (auto added = add_field(names_[at], cells[at], line); !added) {
        return added;
      }
    }
    return {};
  }

 private:
  Result<void> take_header(std::string_view text, char separator) {
    if (text.ends_with("[...]")) return because("sadf -h joins its tables; run it without -h");
    if (auto split = row_.split(text, separator); !split) return split;
    if (std::exchange(separator_, separator) != separator) mark_ = DecimalMark(separator);
    header_ = text;
    is_ragged_ = text.find("CPU*") != std::string_view::npos;
    names_.clear();
    is_device_.clear();
    for (const std::string_view cell : row_.cells()) {
      if (cell.empty()) break;
      is_device_.push_back(std::ranges::all_of(cell, [](char c) { return c >= 'A' && c <= 'Z'; }));
      names_.push_back(is_device_.back() ? lower_case(cell) : std::string(cell));
    }
    if (names_.size() <= kFirstOwnColumn)
      return because("the header {} has no values", excerpt(text));
    return {};
  }

  Result<void> add_field(std::string_view name, std::string_view cell, LabelledLine& line) {
    const auto number = mark_.with_point(says_no_value(cell) ? "" : cell);
    if (!number) return because("{}: {}", name, number.error().message);
    line.fields.push_back(
        {usual_name(name), number->data() == cell.data() ? cell : line.keep(std::string(*number))});
    return {};
  }

  std::string header_;
  char separator_ = '\t';
  std::vector<std::string> names_;
  std::vector<bool> is_device_;
  bool is_ragged_ = false;  // The table of interrupts has a cell for each CPU under one heading.
  DecimalMark mark_{separator_};
  CsvRow row_;
};

}  // namespace

bool is_sadf_line(std::string_view line) {
  if (sadf_separator(line)) return true;
  const auto cells = split(line, '\t');
  return cells.size() == kFirstOwnColumn + 3 && parse_number<unsigned>(cells[1]) &&
         (cells[3] == "all" || cells[3] == "-" || cells[4].starts_with('%') ||
          cells[4].ends_with("/s") || cells[4] == "tps") &&
         parse_time(cells[2], TimeZone::utc());
}

std::unique_ptr<LabelledFormat> sadf_format() { return std::make_unique<Sadf>(); }

}  // namespace jobwarden
