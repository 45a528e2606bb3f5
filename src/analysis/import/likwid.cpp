#include "analysis/import/likwid.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/import/likwid_memory.hpp"
#include "analysis/import/likwid_regions.hpp"
#include "base/core/text.hpp"
#include "model/samples/formula.hpp"
#include "model/samples/node_names.hpp"

namespace jobwarden {
namespace {

/// What one event counted in one section, on a CPU or on the node.
struct Tally {
  double count = 0;  // Not finite if it is unknown.
  double seconds = 0;
};

using Tallies = ByName<Tally>;  // By CPU; "" is the node.

/// A section with each event's hardware counters added up.
struct TalliedSection {
  const LikwidSection* section;
  ByName<Tallies> events;
};

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](auto prefix) { return text.starts_with(prefix); });
}

bool is_in_the_cores(std::string_view counter) {
  return starts_with_any(counter, {"PMC", "FIXC"}) || level_unit(counter);
}

bool counts_all_flops(std::string_view event) {
  return event.ends_with("FLOPS_ALL") || event.ends_with("FLOPS_ALL_ANY");
}

Target target_of(const std::string& event, Import& import) {
  return import.target_for("likwid", event, event, "");
}

/// LIKWID shows a socket's counts under one of its CPUs, with 0 or '-' under the others. The file
/// does not say which CPUs share a socket, so this adds them up for the node.
class NodeTotals {
 public:
  explicit NodeTotals(const LikwidSection& section) : section_(section) {}

  /// `kin` are the rows that make up one figure. Only the CPUs that hold a count in them matter.
  double of(const std::vector<double>& values, const std::vector<const LikwidEvent*>& kin) const {
    double total = 0;
    for (std::size_t cpu = 0; cpu < section_.cpus.size(); ++cpu) {
      const auto holds_a_count = [&](const LikwidEvent* row) { return row->counts[cpu] > 0; };
      if (!std::isnan(values[cpu]) || std::ranges::any_of(kin, holds_a_count)) total += values[cpu];
    }
    return is_blank(values) ? NAN : total;
  }

  static bool is_blank(const std::vector<double>& values) {
    return std::ranges::all_of(values, [](double value) { return std::isnan(value); });
  }

 private:
  const LikwidSection& section_;
};

void explain_gap(const LikwidEvent& row, const Target& target, double count, Import& import) {
  if (std::isfinite(count)) return;
  const std::string reason =
      fmt::format("{}: {} on {} {}", row.where, row.name, row.counter,
                  std::isnan(count) ? "lacks a count ('-')" : "ran backwards");
  import.samples.missing.emplace(target.name, reason);
  if (std::isnan(count) && target.is_counter) import.warn(reason + ", which leaves a gap");
}

void tally_for_node(const LikwidSection& section, const std::vector<const LikwidEvent*>& kin,
                    const Target& target, ByName<Tallies>& events, Import& import) {
  const auto is_blank = [](const LikwidEvent* row) { return NodeTotals::is_blank(row->counts); };
  for (const LikwidEvent* row : kin) {
    // A group lists every channel that a processor of its family can have.
    if (is_blank(row) && !std::ranges::all_of(kin, is_blank)) {
      import.warn(fmt::format("{}: {} has no count on {}; {} is the sum of the others", row->where,
                              row->name, row->counter, target.name));
      continue;
    }
    const double count = NodeTotals(section).of(row->counts, kin);
    explain_gap(*row, target, count, import);
    Tally& tally = events[row->name][""];
    tally = {tally.count + count, std::ranges::max(section.seconds)};
  }
}

TalliedSection tally_section(const LikwidSection& section, Import& import) {
  TalliedSection tallied{&section};
  ByName<std::vector<const LikwidEvent*>> outside_cores;
  for (const LikwidEvent& row : section.events) {
    if (row.name == "MERGE") continue;  // It only lends its counter to the flops event.
    const Target target = target_of(row.name, import);
    if (!is_in_the_cores(row.counter) || target.name.starts_with("l3_")) {
      outside_cores[target.name].push_back(&row);
      continue;
    }
    for (std::size_t cpu = 0; cpu < section.cpus.size(); ++cpu) {
      if (section.seconds[cpu] == 0) continue;
      explain_gap(row, target, row.counts[cpu], import);
      Tally& tally = tallied.events[row.name][section.cpus[cpu]];
      tally = {tally.count + row.counts[cpu], section.seconds[cpu]};
    }
  }
  for (const auto& [name, kin] : outside_cores)
    tally_for_node(section, kin, target_of(kin.front()->name, import), tallied.events, import);
  return tallied;
}

/// A section's `own` CPUs and runtimes, with what an event would have counted in them.
Tallies at_the_rates_of(const Tallies& elsewhere, Tallies own) {
  for (auto& [id, tally] : own) {
    const auto other = elsewhere.find(id);
    tally.count = other == elsewhere.end()
                      ? NAN
                      : other->second.count / other->second.seconds * tally.seconds;
  }
  return own;
}

void add_tallies(Tallies& sums, const Tallies& more) {
  for (const auto& [id, tally] : more) {
    Tally& sum = sums[id];
    sum = {sum.count + tally.count, sum.seconds + tally.seconds};
  }
}

/// FLOPS_DP and FLOPS_SP each count a part of the flops, MEM1 and MEM2 of the memory channels. Each
/// section gets the parts that it lacks, at the rate that they had in the region's other sections.
void complete_counter(const std::string& counter, std::vector<TalliedSection>& sections,
                      Import& import) {
  const auto is_part = [&](const auto& event) {
    return target_of(event.first, import).name == counter;
  };
  const auto is_total = [&](const auto& event) {
    return is_part(event) && counts_all_flops(event.first);
  };
  std::vector<TalliedSection*> partial;
  ByName<ByName<Tallies>> by_region;
  for (TalliedSection& tallied : sections) {
    if (std::ranges::any_of(tallied.events, is_total)) {
      std::erase_if(tallied.events, [&](const auto& e) { return is_part(e) && !is_total(e); });
      continue;
    }
    if (std::ranges::any_of(tallied.events, is_part)) partial.push_back(&tallied);
    for (const auto& event : tallied.events) {
      if (is_part(event))
        add_tallies(by_region[tallied.section->region][event.first], event.second);
    }
  }
  for (TalliedSection* tallied : partial) {
    const Tallies own = std::ranges::find_if(tallied->events, is_part)->second;
    for (const auto& [event, elsewhere] : by_region[tallied->section->region]) {
      if (!tallied->events.try_emplace(event, at_the_rates_of(elsewhere, own)).second) continue;
      import.warn(counter +
                  ": LIKWID's groups counted different parts of it; their rates were added");
    }
  }
}

/// FLOPS_AVX counts only wide operations, which says nothing of how many a program made.
void drop_partial_flops(TalliedSection& tallied, Import& import) {
  const auto is_flops = [&](const auto& event) {
    return target_of(event.first, import).name == "flop_count";
  };
  const auto counts = [&](std::string_view word) {
    return std::ranges::any_of(tallied.events, [&](const auto& event) {
      return event.first.find(word) != std::string::npos && is_flops(event);
    });
  };
  if (counts("PACKED") && !counts("SCALAR")) {
    import.samples.missing.emplace(
        "flop_count", "LIKWID's group counts no scalar operations; FLOPS_DP and FLOPS_SP do");
    std::erase_if(tallied.events, is_flops);
  }
  const bool has_double = counts("DOUBLE") || counts("_DP_");
  if (has_double != (counts("SINGLE") || counts("_SP_"))) {
    import.warn(fmt::format("flops: LIKWID counted only {} precision; give the file of {} too",
                            has_double ? "double" : "single",
                            has_double ? "FLOPS_SP" : "FLOPS_DP"));
  }
}

/// Whether a site's metric adds up a counter of the cores for each socket.
bool needs_sockets(const Catalogue& catalogue, const std::string& counter) {
  return std::ranges::any_of(catalogue.metrics(), [&](const Metric& metric) {
    return metric.scope == Scope::socket &&
           std::ranges::any_of(metric.formulas, [&](const std::string& text) {
             return std::ranges::count(Formula(text, 0).inputs(), counter) > 0;
           });
  });
}

/// Turns a section into two readings of each counter and gauge.
class SectionWriter {
 public:
  SectionWriter(const TalliedSection& tallied, Import& import, NodeSamples& node, Time start)
      : section_(*tallied.section),
        events_(tallied.events),
        import_(import),
        node_(node),
        span_{start, start + from_seconds(std::ranges::max(section_.seconds))} {}

  /// Returns its end.
  Time write() {
    ByName<Tallies> counters;
    for (const auto& [event, tallies] : events_) {
      const Target target = target_of(event, import_);
      if (!target.is_counter) {
        write_as_gauge(event, target, tallies);
        continue;
      }
      for (const auto& [id, tally] : tallies) {
        Tally& sum = counters[target.name][id];
        sum = {sum.count + tally.count * target.factor, tally.seconds};
      }
    }
    if (write_printed_bandwidth()) counters.erase("dram_lines");
    const std::string socket = socket_prefix(counters);
    for (const auto& [counter, tallies] : counters) {
      for (const auto& [id, tally] : tallies)
        write_interval(node_.counters[counter][id.empty() ? id : socket + id], tally);
    }
    return span_.end;
  }

 private:
  std::string socket_prefix(const ByName<Tallies>& counters) {
    const bool needed = std::ranges::any_of(counters, [&](const auto& counter) {
      return !counter.second.contains("") && needs_sockets(import_.catalogue, counter.first);
    });
    if (needed) import_.warn("LIKWID does not name sockets, so all CPUs were taken for one socket");
    return needed ? "0/" : "";
  }

  void write_interval(CounterTrack& track, const Tally& tally) const {
    track.restarts.push_back(span_.start);
    track.readings.push_back({span_.start, 0});
    track.readings.push_back({span_.start + from_seconds(tally.seconds), std::nullopt});
    if (tally.count < 0x1p63)
      track.readings.back().value = static_cast<std::uint64_t>(std::round(tally.count));
  }

  void write_gauge(const std::string& name, const std::string& id, double value) {
    for (const Time time : {span_.start, span_.end}) {
      node_.gauges[name][id].readings.push_back(
          {time, std::isfinite(value) ? std::optional(value) : std::nullopt});
    }
  }

  void write_as_gauge(const std::string& event, const Target& target, const Tallies& tallies) {
    const auto& counter = std::ranges::find(section_.events, event, &LikwidEvent::name)->counter;
    const auto level = level_unit(counter);
    const std::string unit = level.value_or(counter.starts_with("PWR") ? "W" : "1/s");
    import_.samples.described[target.name] = {target.mapping ? target.unit : unit,
                                              tallies.contains("") ? Scope::node : Scope::cpu};
    for (const auto& [id, tally] : tallies)
      write_gauge(target.name, id, tally.count * target.factor / (level ? 1 : tally.seconds));
  }

  /// Returns whether the counted lines are of no use, since they are only some channels'.
  bool write_printed_bandwidth() {
    const std::size_t channels = std::ranges::count_if(
        events_, [](const auto& event) { return is_dram_channel(event.first); });
    const auto source = bandwidth_source(section_, channels);
    if (!source) import_.samples.missing.emplace("dram_lines", source.error().message);
    if (source != BandwidthSource::printed) return !source;
    std::vector<const LikwidEvent*> rows;
    for (const LikwidEvent& row : section_.events) {
      if (is_dram_channel(row.name)) rows.push_back(&row);
    }
    const double megabytes = NodeTotals(section_).of(section_.printed_bandwidth, rows) *
                             printed_bandwidth_factor(section_);
    const bool known = megabytes < 1e12;
    if (!known)
      import_.samples.missing.emplace("dram_lines", "LIKWID's printed bandwidth lacks a value");
    write_gauge("mem_bandwidth", "", known ? megabytes * 1e6 : NAN);
    return true;
  }

  const LikwidSection& section_;
  const ByName<Tallies>& events_;
  Import& import_;
  NodeSamples& node_;
  Span span_;
};

}  // namespace

void LikwidReader::read(Input& input) {
  auto sections = read_likwid_tables(input, import_);
  if (sections.empty())
    throw Failure("{} holds no table of CPU events from likwid-perfctr", input.name());
  for (const LikwidSection& section : sections) regions_seen_.insert(section.region);
  if (regions_.empty()) require_consecutive_regions(sections);
  std::erase_if(sections, [&](const LikwidSection& section) {
    return !regions_.empty() && !section.region.empty() &&
           std::ranges::count(regions_, section.region) == 0;
  });
  if (!sections.empty()) runs_.push_back({{input.name()}, std::move(sections)});
}

/// Where no node is named, files of different groups are runs on one node, and files of the same
/// group are of as many nodes.
ByName<LikwidReader::Run> LikwidReader::runs_by_node() {
  ByName<Run> by_node;
  std::map<std::set<std::string>, std::size_t> files_of_group;
  for (Run& run : runs_) {
    const std::string& file = run.files.front();
    if (!run.sections.front().node.empty()) {
      for (LikwidSection& section : run.sections) {
        Run& of_node = by_node[find_node(import_.samples, section.node).value_or(section.node)];
        if (std::ranges::count(of_node.files, file) == 0) of_node.files.push_back(file);
        of_node.sections.push_back(std::move(section));
      }
      continue;
    }
    std::set<std::string> group;
    for (const LikwidSection& section : run.sections) {
      for (const LikwidEvent& event : section.events) group.insert(event.name);
    }
    const auto named = import_.unnamed_nodes.named_node_of(file);
    Run& all = by_node[named ? find_node(import_.samples, *named).value_or(*named)
                             : import_.unnamed_nodes.numbered(files_of_group[group]++, file)];
    all.files.push_back(file);
    std::ranges::move(run.sections, std::back_inserter(all.sections));
  }
  return by_node;
}

std::vector<std::string> LikwidReader::nodes() const {
  std::vector<std::string> named;
  for (const Run& run : runs_) {
    for (const LikwidSection& section : run.sections) {
      if (!section.node.empty()) named.push_back(section.node);
    }
  }
  return named;
}

void LikwidReader::finish() {
  regions_seen_.erase("");
  for (const std::string& region : regions_) {
    if (regions_seen_.contains(region)) continue;
    throw Failure("--regions: the input has no region {} of LIKWID's{}", excerpt(region),
                  regions_seen_.empty()
                      ? ""
                      : ", only " + name_some({regions_seen_.begin(), regions_seen_.end()}));
  }
  for (const auto& [node, run] : runs_by_node()) {
    std::vector<TalliedSection> sections;
    sections.reserve(run.sections.size());
    for (const auto& section : run.sections) sections.push_back(tally_section(section, import_));
    for (const char* counter : {"flop_count", "dram_lines"})
      complete_counter(counter, sections, import_);
    Undated undated{name_some(run.files), node};
    Time next;
    for (TalliedSection& section : sections) {
      drop_partial_flops(section, import_);
      // A nanosecond apart, so that one's end is not the next one's start.
      next = SectionWriter(section, import_, undated.tracks, next).write() + Duration(1);
      if (to_seconds(next.time_since_epoch()) > kLongestSeconds)
        throw Failure("{}: the runtimes are out of range", section.section->where);
    }
    import_.undated.push_back(std::move(undated));
  }
}

}  // namespace jobwarden
