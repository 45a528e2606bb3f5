#include "analysis/import/likwid_tables.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/input/csv_row.hpp"
#include "analysis/input/numbers.hpp"
#include "base/core/text.hpp"

namespace jobwarden {
namespace {

using TableCells = std::vector<std::string>;

char separator_of(std::string_view line) {
  if (trim(line).starts_with('|')) return '|';
  const auto at = line.find_first_of(",;\t");
  return at == std::string_view::npos ? ',' : line[at];
}

TableCells cells_of(std::string_view line) {
  const char separator = separator_of(line);
  if (separator == '|') line = trim(line).substr(1);
  CsvRow row;
  if (!row.split(line, separator)) return {std::string(line)};
  TableCells cells(row.cells().begin(), row.cells().end());
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

/// likwid-mpirun heads a column "host:rank:cpu".
std::optional<std::string> host_of_rank(std::string_view heading) {
  const auto parts = split(heading, ':');
  const bool is_rank =
      parts.size() == 3 && parse_number<unsigned>(parts[1]) && parse_number<unsigned>(parts[2]);
  return is_rank ? std::optional(std::string(parts[0])) : std::nullopt;
}

/// A section for each of the hosts that its columns name.
void split_by_host(const LikwidSection& all, std::vector<LikwidSection>& sections) {
  std::map<std::string, std::vector<std::size_t>> columns;
  for (std::size_t at = 0; at < all.cpus.size(); ++at)
    columns[host_of_rank(all.cpus[at]).value_or("")].push_back(at);
  for (const auto& [host, own] : columns) {
    const auto of_host = [&places = own]<class Value>(const std::vector<Value>& values) {
      std::vector<Value> part;
      for (const std::size_t at : places) {
        if (at < values.size()) part.push_back(values[at]);
      }
      return part;
    };
    LikwidSection& section = sections.emplace_back(LikwidSection{all.where,
                                                                 all.region,
                                                                 all.processor,
                                                                 of_host(all.cpus),
                                                                 of_host(all.seconds),
                                                                 {},
                                                                 of_host(all.printed_bandwidth),
                                                                 host});
    for (std::string& cpu : section.cpus) cpu.erase(0, cpu.rfind(':') + 1);
    for (const LikwidEvent& row : all.events)
      section.events.push_back({row.where, row.name, row.counter, of_host(row.counts)});
    if (std::ranges::max(section.seconds) == 0) sections.pop_back();
  }
}

bool names_cpu(std::string_view heading) {
  const std::string lower = lower_case(heading);
  return lower.starts_with("hwthread ") || lower.starts_with("core ") || host_of_rank(heading);
}

/// From "Region solver", or "Region solver, Group 1: MEM" where the separator is another.
std::string region_name(std::string_view cell) {
  cell.remove_prefix(cell.find(' ') + 1);
  return std::string(trim(cell.substr(0, cell.find(", Group "))));
}

std::size_t significant_digits(std::string_view number) {
  number = number.substr(0, number.find_first_of("eE"));
  number.remove_prefix(std::min(number.find_first_of("123456789"), number.size()));
  return number.size() - std::ranges::count(number, '.') - std::ranges::count(number, ',');
}

class TableReader {
 public:
  TableReader(Input& input, Import& import) : input_(input), import_(import) {}

  std::vector<LikwidSection> read() && {
    while (const auto line = input_.next_line()) read_line(*line);
    std::vector<LikwidSection> of_hosts;
    for (const LikwidSection& section : sections_) {
      if (std::ranges::max(section.seconds) == 0)
        throw Failure("{}: expected a runtime (RDTSC) for this table", section.where);
      split_by_host(section, of_hosts);
    }
    return of_hosts;
  }

 private:
  void read_line(std::string_view line) {
    const TableCells cells = cells_of(line);
    if (cells.empty() || trim(line).starts_with('+')) return;
    const std::string label = lower_case(cells.front());
    if (label == "region calls" && cells.size() > 2) return;
    const char separator = separator_of(line);
    if (label.starts_with("cpu name:")) cpu_name_ = line;
    if (label.starts_with("cpu type:")) cpu_type_ = line;
    if (label == "event" || label == "metric" || label == "region info") {
      start_table(label, cells, separator);
    } else if (label.starts_with("region ") || label.starts_with("region: ")) {
      region_ = region_name(cells.front());
      table_.clear();
    } else if (label == "table" && cells.size() > 1 && cells[1].starts_with("Region ")) {
      region_ = region_name(cells[1]);
      table_.clear();
    } else if (table_.empty()) {
      return;
    } else if (input_.line_was_cut() && !trim(line).ends_with(separator_)) {
      import_.warn(input_.cut_line_warning(line));
    } else if (cells.size() < 2 || label == "table" || label == "struct" ||
               (separator == '|') != (separator_ == '|')) {
      table_.clear();
    } else {
      add_row(cells, line);
    }
  }

  void start_table(const std::string& kind, const TableCells& heading, char separator) {
    const std::string before = std::exchange(last_table_, kind);
    const TableCells cpus(
        heading.begin() + std::min<std::ptrdiff_t>(kind == "event" ? 2 : 1, std::ssize(heading)),
        heading.end());
    table_.clear();
    // The others are GPUs, or the STAT tables that repeat the CPUs' sums.
    if (cpus.empty() || !names_cpu(cpus.front())) {
      if (!cpus.empty() && cpus.front().starts_with("GPU"))
        import_.warn(input_.name() + ": LIKWID's GPU tables were left out");
      return;
    }
    table_ = kind;
    if (std::exchange(separator_, separator) != separator) decimal_mark_ = DecimalMark(separator);
    if (sections_.empty() || kind == "region info" ||
        (kind == "event" && before != "region info")) {
      sections_.push_back(
          {input_.where(), region_, cpu_name_ + cpu_type_, {}, std::vector<double>(cpus.size())});
      for (const auto& cpu : cpus) sections_.back().cpus.push_back(cpu.substr(cpu.find(' ') + 1));
      runtime_digits_.assign(cpus.size(), 0);
    }
  }

  void add_row(const TableCells& cells, std::string_view line) {
    LikwidSection& section = sections_.back();
    const std::ptrdiff_t labels = table_ == "event" ? 2 : 1;
    if (cells.size() != section.cpus.size() + labels) {
      throw Failure("{}: expected a value for each of {}, found {}", input_.where(),
                    counted(section.cpus.size(), "CPU"), excerpt(line));
    }
    const std::string& name = cells.front();
    const TableCells values(cells.begin() + labels, cells.end());
    if (name.find("RDTSC") != std::string::npos) {
      take_runtimes(section, name, values);
    } else if (table_ == "event") {
      section.events.push_back({input_.where(), name, cells[1], counts_in(values, name)});
    } else if (name == "Memory bandwidth [MBytes/s]") {
      section.printed_bandwidth = counts_in(values, name);
    }
  }

  /// It is printed up to three times, each rounded in its own way.
  void take_runtimes(LikwidSection& section, const std::string& name, const TableCells& values) {
    const auto seconds = counts_in(values, name);
    for (std::size_t cpu = 0; cpu < values.size(); ++cpu) {
      const std::size_t digits = significant_digits(values[cpu]);
      if (digits > runtime_digits_[cpu] && seconds[cpu] >= 1e-9 && seconds[cpu] < kLongestSeconds) {
        section.seconds[cpu] = seconds[cpu];
        runtime_digits_[cpu] = digits;
      }
    }
  }

  std::vector<double> counts_in(const TableCells& values, const std::string& name) {
    std::vector<double> counts;
    for (const auto& text : values) {
      const auto number = decimal_mark_.with_point(text);
      if (!number) throw Failure("{}: {}: {}", input_.where(), name, number.error().message);
      const auto count = text == "-" || text == "nil" ? NAN : parse_number<double>(*number);
      if (!count || *count < 0)
        throw Failure("{}: {}: expected a count, found {}", input_.where(), name, excerpt(text));
      counts.push_back(*count >= 0x1p62 ? INFINITY : *count);
      if (std::isinf(counts.back())) {
        import_.warn(
            fmt::format("{}: {} is {}, which is a counter that ran backwards; it was left out",
                        input_.where(), name, text));
      }
    }
    return counts;
  }

  Input& input_;
  Import& import_;
  std::string table_;  // Empty outside a table that we read.
  std::string last_table_;
  std::string region_;
  std::string cpu_name_;
  std::string cpu_type_;
  char separator_ = ',';
  DecimalMark decimal_mark_{separator_};
  std::vector<std::size_t> runtime_digits_;
  std::vector<LikwidSection> sections_;
};

}  // namespace

std::optional<std::string> level_unit(std::string_view counter) {
  if (counter.starts_with("TMP")) return "°C";
  if (counter.starts_with("VTG")) return "V";
  return counter.starts_with("TMA") ? std::optional<std::string>("1") : std::nullopt;
}

bool is_likwid_line(std::string_view line) {
  const TableCells cells = cells_of(lower_case(line));
  if (cells.empty()) return false;
  return cells[0].starts_with("cpu type:") ||
         (cells.size() > 1 && cells[0] == "struct" && cells[1] == "info") ||
         (cells.size() > 2 && cells[0] == "event" && cells[1] == "counter");
}

std::vector<LikwidSection> read_likwid_tables(Input& input, Import& import) {
  return TableReader(input, import).read();
}

}  // namespace jobwarden
