#include "formats/likwid.hpp"

#include <algorithm>
#include <cmath>

#include "core/text.hpp"

namespace jobwarden {
namespace {

using Cells = std::vector<std::string>;

struct EventRow {
  std::string event;
  std::vector<std::optional<double>> counts;
};

/// One group in one region. Its lists have an entry for each CPU.
struct Section {
  std::string where;
  Cells cpus;
  Cells runtimes;
  std::vector<EventRow> events;
  Cells printed_bandwidth;
};

Cells cells_of(std::string_view line) {
  line = trim(line);
  const bool drawn = line.starts_with('|');
  Cells cells;
  for (const auto cell : split(line.substr(drawn ? 1 : 0), drawn ? '|' : ','))
    cells.emplace_back(trim(cell));
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

bool names_cpu(std::string_view heading) {
  return heading.starts_with("HWThread ") || heading.starts_with("Core ");
}

std::size_t significant_digits(std::string_view number) {
  number = number.substr(0, number.find_first_of("eE"));
  number.remove_prefix(std::min(number.find_first_of("123456789"), number.size()));
  return number.size() - std::ranges::count(number, '.');
}

/// Reads the tables into sections.
class TableReader {
 public:
  TableReader(Input& input, Import& import) : input_(input), import_(import) {}

  std::vector<Section> read() {
    while (const auto line = input_.next_line()) {
      if (line->find("CPU type:") != std::string_view::npos)
        is_zen2 = line->find("Zen2") != std::string_view::npos;
      if (line->starts_with('+')) continue;
      const Cells cells = cells_of(*line);
      if (cells.size() < 2 || cells.front() == "TABLE" || cells.front() == "STRUCT") {
        table_.clear();
      } else if (cells.front() == "Event" || cells.front() == "Metric" ||
                 cells.front() == "Region Info") {
        start_table(cells);
      } else if (!table_.empty() && input_.line_was_cut() && !trim(*line).ends_with('|')) {
        import_.warn(input_.cut_line_warning(*line));
      } else if (!table_.empty()) {
        add_row(cells, *line);
      }
    }
    return std::move(sections_);
  }

  bool is_zen2 = false;

 private:
  void start_table(const Cells& heading) {
    const std::string before = std::exchange(last_table_, heading.front());
    const Cells cpus(heading.begin() + (heading.front() == "Event" ? 2 : 1), heading.end());
    table_.clear();
    // The others are GPUs, or the STAT tables that repeat the CPUs' sums.
    if (cpus.empty() || !names_cpu(cpus.front())) {
      if (!cpus.empty() && cpus.front().starts_with("GPU"))
        import_.warn(input_.name() + ": LIKWID's GPU tables were left out");
      return;
    }
    table_ = heading.front();
    if (sections_.empty() || table_ == "Region Info" ||
        (table_ == "Event" && before != "Region Info")) {
      sections_.push_back({input_.where(), cpus, Cells(cpus.size())});
    }
  }

  void add_row(const Cells& cells, std::string_view line) {
    Section& section = sections_.back();
    const std::ptrdiff_t labels = table_ == "Event" ? 2 : 1;
    if (cells.size() != section.cpus.size() + labels) {
      throw Failure("{}: expected a value for each of {}, found {}", input_.where(),
                    counted(section.cpus.size(), "CPU"), excerpt(line));
    }
    const Cells values(cells.begin() + labels, cells.end());
    if (cells.front().find("RDTSC") != std::string::npos) {
      // It is printed up to three times, each rounded in its own way.
      for (std::size_t cpu = 0; cpu < values.size(); ++cpu) {
        if (significant_digits(values[cpu]) > significant_digits(section.runtimes[cpu]))
          section.runtimes[cpu] = values[cpu];
      }
    } else if (table_ == "Event") {
      section.events.push_back({cells.front(), {}});
      for (const auto& value : values)
        section.events.back().counts.push_back(count_in(value, cells.front()));
    } else if (cells.front() == "Memory bandwidth [MBytes/s]") {
      section.printed_bandwidth = values;
    }
  }

  std::optional<double> count_in(const std::string& text, const std::string& event) {
    const auto count = text == "-" ? NAN : parse_number<double>(text);
    if (!count || *count < 0)
      throw Failure("{}: {}: expected a count, found {}", input_.where(), event, excerpt(text));
    if (*count < 0x1p62) return count;
    if (!std::isnan(*count)) {
      import_.warn(
          fmt::format("{}: {} is {}, which is a counter that ran backwards; it was left out",
                      input_.where(), event, text));
    }
    return std::nullopt;
  }

  Input& input_;
  Import& import_;
  std::string table_;  // Empty outside a table that we read.
  std::string last_table_;
  std::vector<Section> sections_;
};

/// Turns a section into two readings of each counter.
class SectionWriter {
 public:
  SectionWriter(const Section& section, Import& import, Time start)
      : section_(section),
        import_(import),
        node_(import.samples.nodes[import.unnamed_node]),
        start_(start) {
    for (const auto& text : section.runtimes) {
      const double seconds = parse_number<double>(text).value_or(0);
      // A thread that never entered the region has none.
      runtimes_.push_back(seconds > 0 && seconds < kLongestSeconds ? from_seconds(seconds)
                                                                   : Duration::zero());
    }
    longest_ = std::ranges::max(runtimes_);
    if (longest_ == Duration::zero())
      throw Failure("{}: expected a runtime (RDTSC) for this table", section.where);
  }

  /// Returns its end.
  Time write(bool is_zen2) {
    std::map<std::string, std::vector<std::optional<double>>> sums;
    std::size_t channels = 0;
    for (const EventRow& row : section_.events) {
      const Target target = import_.target_for("likwid", row.event, row.event, "");
      if (row.event.starts_with("DRAM_CHANNEL_")) ++channels;
      if (!target.is_counter) {
        write_rate(row, target.name);
        continue;
      }
      auto& sum = sums.try_emplace(target.name, row.counts.size(), 0.0).first->second;
      std::ranges::transform(sum, row.counts, sum.begin(), [&](auto total, auto count) {
        return total && count ? std::optional(*total + *count * target.factor) : std::nullopt;
      });
    }
    if (is_zen2 && channels > 0 && channels < kChannels) {
      sums.erase("dram_lines");
      write_printed_bandwidth();
    } else if (channels > 0 && channels < kChannels) {
      import_.warn(fmt::format("mem_bandwidth: LIKWID counted {} of the {} memory channels",
                               channels, kChannels));
    }
    node_.restarts.push_back(start_);
    for (const auto& [counter, counts] : sums) write_counter(counter, counts);
    return start_ + longest_;
  }

 private:
  static constexpr std::size_t kChannels = 8;

  std::string id_of(std::size_t cpu) const {
    return section_.cpus[cpu].substr(section_.cpus[cpu].find(' ') + 1);
  }

  void write_interval(const std::string& counter, const std::string& id, Duration length,
                      std::optional<double> count) {
    if (length == Duration::zero()) return;
    auto& readings = node_.counters[counter][id].readings;
    readings.push_back({start_, 0});
    readings.push_back({start_ + length, count ? std::optional(static_cast<std::uint64_t>(
                                                     std::round(std::min(*count, 0x1p63))))
                                               : std::nullopt});
  }

  /// LIKWID shows a socket's counts under one of its CPUs, and the file does not say which CPUs
  /// share a socket. So these are added up for the node.
  void write_counter(const std::string& counter, const std::vector<std::optional<double>>& counts) {
    if (!counter.starts_with("l3_") && counter != "dram_lines") {
      for (std::size_t cpu = 0; cpu < counts.size(); ++cpu)
        write_interval(counter, id_of(cpu), runtimes_[cpu], counts[cpu]);
      return;
    }
    std::optional<double> total = 0;
    for (const auto& count : counts)
      total = total && count ? std::optional(*total + *count) : std::nullopt;
    write_interval(counter, "", longest_, total);
  }

  void write_gauge(const std::string& name, const std::string& id, std::optional<double> value) {
    auto& readings = node_.gauges[name][id].readings;
    readings.push_back({start_, value});
    readings.push_back({start_ + longest_, value});
  }

  void write_rate(const EventRow& row, const std::string& name) {
    if (row.event == "MERGE") return;  // It only lends its counter to the flops event.
    import_.samples.described[name] = {"1/s", Scope::cpu};
    for (std::size_t cpu = 0; cpu < row.counts.size(); ++cpu) {
      const auto count = row.counts[cpu];
      if (count && runtimes_[cpu] > Duration::zero())
        write_gauge(name, id_of(cpu), *count / to_seconds(runtimes_[cpu]));
    }
  }

  /// LIKWID scales two channels by a topology that the file lacks.
  void write_printed_bandwidth() {
    if (section_.printed_bandwidth.empty()) return;
    double megabytes = 0;
    for (const auto& text : section_.printed_bandwidth)
      megabytes += parse_number<double>(text).value_or(NAN);
    write_gauge("mem_bandwidth", "",
                megabytes < 1e12 ? std::optional(megabytes * 1e6) : std::nullopt);
  }

  const Section& section_;
  Import& import_;
  NodeSamples& node_;
  Time start_;
  std::vector<Duration> runtimes_;
  Duration longest_{};
};

}  // namespace

bool is_likwid_line(std::string_view line) {
  const Cells cells = cells_of(line);
  return line.starts_with("CPU type:") || line.starts_with("STRUCT,Info") ||
         (cells.size() > 2 && cells[0] == "Event" && cells[1] == "Counter");
}

void read_likwid(Input& input, Import& import) {
  TableReader reader(input, import);
  const auto sections = reader.read();
  if (sections.empty())
    throw Failure("{} holds no table of CPU events from likwid-perfctr", input.name());
  Time& cursor = import.undated_cursor(input.name());
  for (const Section& section : sections) {
    // A nanosecond apart, so that one's end is not the next one's start.
    cursor = SectionWriter(section, import, cursor).write(reader.is_zen2) + Duration(1);
  }
}

}  // namespace jobwarden
