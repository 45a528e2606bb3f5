#include "formats/job_archive.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "core/nesting.hpp"
#include "formats/import.hpp"
#include "formats/input.hpp"
#include "samples/node_names.hpp"

namespace jobwarden {
namespace {

using Json = nlohmann::json;

constexpr const char* kFormat = "job_archive";

constexpr auto kStates =
    std::to_array<std::pair<std::string_view, JobState>>({{"out_of_memory", JobState::failed},
                                                          {"node_fail", JobState::interrupted},
                                                          {"preempted", JobState::cancelled},
                                                          {"stopped", JobState::cancelled}});

const Json& member(const Json& object, std::string_view key,
                   bool (Json::*is_right)() const noexcept, std::string_view expected) {
  const auto found = object.find(key);
  if (found == object.end() || !((*found).*is_right)()) {
    throw Failure("expected \"{}\" to be {}", key, expected);
  }
  return *found;
}

std::optional<std::string> text_of(const Json& object, std::string_view key) {
  const auto found = object.find(key);
  if (found == object.end()) return std::nullopt;
  if (found->is_number()) {
    // Some tools write every number as "7.0".
    const std::string number = found->dump();
    return number.substr(0, number.size() - (number.ends_with(".0") ? 2 : 0));
  }
  if (!found->is_string() || found->get<std::string>().empty()) return std::nullopt;
  return found->get<std::string>();
}

std::string required_text(const Json& object, std::string_view key) {
  auto text = text_of(object, key);
  if (!text) throw Failure("expected \"{}\" to be a name or a number", key);
  return *text;
}

Duration seconds_of(const Json& object, std::string_view key) {
  const auto seconds = member(object, key, &Json::is_number, "a number").get<double>();
  if (seconds < 0 || seconds > kLongestSeconds) throw Failure("\"{}\" is out of range", key);
  return from_seconds(seconds);
}

JobState state_of(const std::string& name) {
  for (const auto& [theirs, ours] : kStates) {
    if (theirs == name) return ours;
  }
  return state_name.parse(name).value_or(JobState::unknown);
}

Job read_job(const Json& meta) {
  const Time start = or_throw(parse_time(required_text(meta, "startTime")));
  Job job{.id = required_text(meta, "jobId"),
          .cluster = text_of(meta, "cluster").value_or("local"),
          .user = text_of(meta, "user"),
          .project = text_of(meta, "project"),
          .span = {start, start + seconds_of(meta, "duration")},
          .state = state_of(text_of(meta, "jobState").value_or(""))};
  for (const Json& resource : member(meta, "resources", &Json::is_array, "a list of nodes")) {
    job.nodes.push_back(required_text(resource, "hostname"));
  }
  return job;
}

/// Older archives give a unit as text, newer ones as a base and a prefix.
std::string unit_of(const Json& block) {
  if (const auto text = text_of(block, "unit")) return *text;
  const auto unit = block.find("unit");
  if (unit == block.end()) return "";
  return text_of(*unit, "prefix").value_or("") + text_of(*unit, "base").value_or("");
}

class MetricReader {
 public:
  MetricReader(Import& import, Time start)
      : import_(import), samples_(import.samples), start_(start) {}

  void read_all(const Json& data) {
    if (!data.is_object()) throw Failure("expected an object of metrics");
    for (const auto& [name, scopes] : data.items()) {
      try {
        read(name, scopes, is_outranked(name, data));
      } catch (const Failure& failure) {
        throw Failure("{}: {}", name, failure.what());
      }
    }
  }

 private:
  /// Of two that give the same metric, one keeps its own name.
  bool is_outranked(const std::string& name, const Json& data) const {
    const auto own = import_.catalogue.mapping_for(kFormat, name);
    for (const Mapping& other : import_.catalogue.mappings(kFormat)) {
      if (!own || other.from == name) break;
      if (other.to == own->to && data.contains(other.from)) return true;
    }
    return false;
  }

  void read(const std::string& name, const Json& scopes, bool outranked) {
    const auto mapping = outranked ? std::nullopt : import_.catalogue.mapping_for(kFormat, name);
    // What is mapped but is no metric is the sockets' power, which is added up for each node.
    const Metric* metric = mapping ? import_.catalogue.find(mapping->to.front()) : nullptr;
    const auto ours =
        mapping ? std::optional(metric != nullptr ? metric->scope : Scope::node) : std::nullopt;
    const Json* block = nullptr;
    Scope scope = Scope::node;
    for (const auto& [key, candidate] : scopes.items()) {
      const auto other = foreign_scope(key);
      // Keys come sorted, so "hwthread" takes the place of "core".
      if (!other || (block != nullptr && is_better_scope(scope, *other, ours))) continue;
      block = &candidate;
      scope = *other;
    }
    if (block == nullptr) throw Failure(R"(expected a scope such as "node" or "core")");
    const Target target = import_.target_for(kFormat, outranked ? "" : name, name, unit_of(*block));
    if (target.is_counter)
      throw Failure("an archive holds rates, so it cannot be mapped to the counter {}",
                    target.name);
    samples_.described[target.name] = {target.unit, scope};
    add_series(*block, target.name, target.factor);
  }

  void add_series(const Json& block, std::string_view name, double factor) {
    const Duration step = seconds_of(block, "timestep");
    if (step <= Duration::zero()) throw Failure("expected \"timestep\" to be above 0");
    samples_.step = std::max(samples_.step, step);
    for (const Json& series : member(block, "series", &Json::is_array, "a list")) {
      auto& by_id = entry(samples_.nodes[required_text(series, "hostname")].gauges, name);
      // Numbered, because real archives give two sockets the same id.
      auto& readings = by_id[std::to_string(by_id.size())].readings;
      if (series.contains("data") && series["data"].is_null()) continue;
      const Json& values = member(series, "data", &Json::is_array, "a list of numbers");
      if (to_seconds(step) * static_cast<double>(values.size()) > kLongestSeconds) {
        throw Failure("\"timestep\" is out of range");
      }
      for (const Json& value : values) {
        readings.push_back({start_ + step * std::ssize(readings), value_of(value, factor)});
      }
    }
  }

  static std::optional<double> value_of(const Json& value, double factor) {
    if (value.is_null()) return std::nullopt;
    if (!value.is_number())
      throw Failure("expected numbers or null in \"data\", found a {}", value.type_name());
    return value.get<double>() * factor;
  }

  Import& import_;
  SampleSet& samples_;
  Time start_;
};

template <class Read>
void read_json(const Path& path, Read read) {
  const std::string text = Input(path).read_rest();
  if (const auto line = too_deep_json_line(text))
    throw Failure("{}:{}: it is nested more than {} deep", path.string(), *line, kDeepestNesting);
  try {
    read(Json::parse(text));
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw Failure("{}: {}", path.string(), message.substr(message.find("] ") + 2, 200));
  } catch (const Failure& failure) {
    throw Failure("{}: {}", path.string(), failure.what());
  }
}

void collect_archives(const Path& folder, std::set<Path>& visited, std::vector<Path>& found) {
  std::error_code ignored;
  if (!std::filesystem::is_directory(folder, ignored) ||
      !visited.insert(std::filesystem::canonical(folder, ignored)).second) {
    return;
  }
  if (std::filesystem::exists(folder / "meta.json", ignored)) {
    found.push_back(folder);
    return;
  }
  for (const Path& inner : entries_of(folder)) collect_archives(inner, visited, found);
}

}  // namespace

std::vector<Path> find_job_archives(const Path& folder) {
  std::set<Path> visited;
  std::vector<Path> found;
  collect_archives(folder, visited, found);
  return found;
}

Recording read_job_archive(const Path& folder, const Catalogue& catalogue) {
  Job job;
  bool shared = false;
  read_json(folder / "meta.json", [&](const Json& meta) {
    job = read_job(meta);
    // Older archives say "exclusive": 1.
    shared = text_of(meta, "shared").value_or("none") != "none" ||
             text_of(meta, "exclusive").value_or("1") != "1";
  });
  std::error_code ignored;
  Path data_file = folder / "data.json";
  for (const char* packed : {"data.json.gz", "data.json.zst"}) {
    if (std::filesystem::exists(folder / packed, ignored)) data_file = folder / packed;
  }
  Import import(catalogue);
  SampleSet& samples = import.samples;
  read_json(data_file,
            [&](const Json& data) { MetricReader(import, job.span.start).read_all(data); });
  samples.all_within_job = true;
  samples.shares_unknown = shared;
  if (shared) {
    samples.warnings.emplace_back(
        "the job shared its nodes, and the archive does not say how many CPUs they have: energy "
        "and figures of scope node or socket include other jobs");
  }
  for (std::string& node : job.nodes) node = find_node(samples, node).value_or(node);
  std::set<std::string> listed;
  std::erase_if(job.nodes, [&](const std::string& node) { return !listed.insert(node).second; });
  for (const auto& [node, tracks] : samples.nodes) {
    if (!listed.contains(node)) job.nodes.push_back(node);
  }
  return {std::move(samples), std::move(job)};
}

}  // namespace jobwarden
