#include "analysis/import/job_archive.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "analysis/import/added_readings.hpp"
#include "analysis/import/archive_share.hpp"
#include "analysis/import/import.hpp"
#include "base/calendar/parse_time.hpp"
#include "base/core/text.hpp"
#include "model/samples/node_names.hpp"

namespace jobwarden {
namespace {

constexpr const char* kFormat = "job_archive";
constexpr const char* kStowed = "stowed";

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

std::optional<JobCause> cause_of(const std::string& state) {
  if (state == "timeout") return plain_cause(CauseKind::time_limit);
  if (state == "node_fail") return plain_cause(CauseKind::node_failure);
  if (state == "preempted") return plain_cause(CauseKind::preempted);
  if (state == "out_of_memory") return plain_cause(CauseKind::out_of_memory);
  return std::nullopt;
}

Request request_in(const Json& meta, Span job) {
  const auto number = [&](std::string_view key) {
    const auto value = parse_number<int>(text_of(meta, key).value_or(""));
    return value > 0 ? value : std::nullopt;
  };
  Request asked{.partition = text_of(meta, "partition"),
                .cpus = number("numHwthreads"),
                .gpus = number("numAcc")};
  if (const auto second = parse_number<std::uint32_t>(text_of(meta, "submitTime").value_or(""));
      second > 0U)
    asked.submitted = Time(std::chrono::seconds(second.value_or(0)));
  // Real archives have limits that their jobs outlasted many times over.
  if (const std::chrono::seconds limit(number("walltime").value_or(0)); 2 * limit > job.length())
    asked.time = capped_seconds(to_seconds(limit));
  return asked;
}

Job read_job(const Json& meta, const TimeZone& zone) {
  const Time start = or_throw(parse_time(required_text(meta, "startTime"), zone));
  Job job{.id = required_text(meta, "jobId"),
          .cluster = text_of(meta, "cluster").value_or("local"),
          .user = text_of(meta, "user"),
          .project = text_of(meta, "project"),
          .span = {start, start + seconds_of(meta, "duration")},
          .state = state_of(text_of(meta, "jobState").value_or(""))};
  job.fate.cause = cause_of(text_of(meta, "jobState").value_or(""));
  job.request = request_in(meta, job.span);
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
  MetricReader(Import& import, Time start, const ArchivedShare& share)
      : import_(import), samples_(import.samples), start_(start), share_(share) {}

  /// The archive's name for the sockets' power, and the finest scope that it has it in.
  const std::pair<std::string, Scope>& power() const { return power_; }

  /// Each series' values go to the shelf as they are read, and a number stays in their place.
  JsonItems items() {
    return {
        [](JsonPath path) {
          return (path.size() == 4 && path[2] == "series") ||
                 (path.size() == 3 && path[2] == "statisticsSeries");
        },
        [this](JsonPath path, Json& series) {
          if (path.size() == 4 && series.is_object()) stow(series);
          return path.size() == 4;
        },
        [](JsonPath path) { return path.size() == 5 && path[2] == "series" && path[4] == "data"; }};
  }

  void read_all(const Json& data) {
    if (!data.is_object()) throw Failure("expected an object of metrics");
    for (const auto& metric : data.items()) {
      const std::string& name = metric.key();
      try {
        read(name, data);
      } catch (const Failure& failure) {
        throw Failure("{}: {}", name, failure.what());
      }
    }
  }

 private:
  void stow(Json& series) {
    series.erase("statistics");
    series.erase(kStowed);
    const auto values = series.find("data");
    if (values == series.end() || !values->is_binary()) return;
    const auto& bytes = values->get_binary();
    words_.resize(bytes.size() / sizeof(double));
    std::memcpy(words_.data(), bytes.data(), bytes.size());
    series.erase(values);
    series[kStowed] = stowed_.size();
    stowed_.emplace_back(import_.shelf->put(words_), words_.size());
  }

  /// Of two that give the same metric, one keeps its own name.
  bool is_outranked(const std::string& name, const Json& data) const {
    const auto own = import_.catalogue.mapping_for(kFormat, name);
    for (const Mapping& other : import_.catalogue.mappings(kFormat)) {
      if (!own || other.from == name) break;
      if (other.to == own->to && data.contains(other.from)) return true;
    }
    return false;
  }

  /// What is mapped but is no metric is the sockets' power, which is added up for each node.
  Scope scope_of(const Mapping& mapping) const {
    const Metric* metric = import_.catalogue.find(mapping.to.front());
    return metric != nullptr ? metric->scope : Scope::node;
  }

  void read(const std::string& name, const Json& data) {
    const Json& scopes = data[name];
    const bool outranked = is_outranked(name, data);
    const auto mapping = outranked ? std::nullopt : import_.catalogue.mapping_for(kFormat, name);
    const auto ours = mapping ? std::optional(scope_of(*mapping)) : std::nullopt;
    const Json* block = nullptr;
    Scope scope = Scope::node;
    Scope finest = Scope::node;
    std::string scope_key;
    for (const auto& [key, candidate] : scopes.items()) {
      const auto other = foreign_scope(key);
      if (other && is_better_scope(*other, finest, std::nullopt)) finest = *other;
      // Keys come sorted, so "hwthread" takes the place of "core".
      if (!other || (block != nullptr && is_better_scope(scope, *other, ours))) continue;
      block = &candidate;
      scope = *other;
      scope_key = key;
    }
    if (block == nullptr) throw Failure(R"(expected a scope such as "node" or "core")");
    const Target target = import_.target_for(kFormat, outranked ? "" : name, name, unit_of(*block));
    if (target.is_counter)
      throw Failure("an archive holds rates, so it cannot be mapped to the counter {}",
                    target.name);
    samples_.described[target.name] = {target.unit, scope};
    if (target.name == "socket_power_w") power_ = {name, finest};
    auto by_host = series_in(*block, scope_key, target.factor);
    for (const std::string& other :
         target.mapping ? target.mapping->plus : std::vector<std::string>()) {
      if (data.contains(other) && data[other].contains(scope_key))
        add_to(by_host, series_in(data[other][scope_key], scope_key, target.factor));
    }
    for (auto& [host, by_id] : by_host) {
      auto& known = samples_.nodes[host].gauges[target.name];
      for (auto& [id, track] : by_id) new_track(known, id) = std::move(track);
    }
  }

  using SeriesByHost = ByName<ByName<GaugeTrack>>;

  void add_to(SeriesByHost& sums, const SeriesByHost& more) const {
    for (const auto& [host, by_id] : more) {
      for (const auto& [id, track] : by_id) {
        if (!sums.contains(host) || !sums[host].contains(id)) continue;
        add_readings(sums[host][id], track);
        import_.shelf->stow(sums[host][id]);
      }
    }
  }

  /// Real archives give two sockets the same id, and a node's series none.
  static GaugeTrack& new_track(ByName<GaugeTrack>& by_id, const std::string& id) {
    const bool is_free = !id.empty() && !by_id.contains(id);
    return by_id[is_free ? id : fmt::format("{}{}{}", id, id.empty() ? "" : "#", by_id.size())];
  }

  SeriesByHost series_in(const Json& block, std::string_view scope_key, double factor) {
    const Duration step = seconds_of(block, "timestep");
    if (step <= Duration::zero()) throw Failure("expected \"timestep\" to be above 0");
    samples_.step = std::max(samples_.step, step);
    SeriesByHost by_host;
    const Json& all_series = member(block, "series", &Json::is_array, "a list");
    for (const Json& series : all_series) {
      const std::string host = required_text(series, "hostname");
      if (share_.is_of_others(host, scope_key, series, all_series)) continue;
      GaugeTrack& track = new_track(by_host[host], text_of(series, "id").value_or(""));
      if (!series.contains(kStowed)) {
        require_no_values(series);
        continue;
      }
      const auto [first, size] = stowed_.at(series[kStowed].get<std::size_t>());
      if (to_seconds(step) * static_cast<double>(size) > kLongestSeconds)
        throw Failure("\"timestep\" is out of range");
      const Span span{start_, start_ + step * static_cast<std::int64_t>(size - 1)};
      track.stowed = {{.store = import_.shelf,
                       .values_at = first,
                       .size = size,
                       .span = span,
                       .factor = factor}};
    }
    return by_host;
  }

  static void require_no_values(const Json& series) {
    if (series.contains("data") && series["data"].is_null()) return;
    const Json& values = member(series, "data", &Json::is_array, "a list of numbers");
    if (!values.empty())
      throw Failure("expected numbers or null in \"data\", found a {}", values[0].type_name());
  }

  Import& import_;
  SampleSet& samples_;
  Time start_;
  const ArchivedShare& share_;
  std::pair<std::string, Scope> power_;
  std::vector<std::pair<std::size_t, std::size_t>> stowed_;  // Where, and how many.
  std::vector<std::uint64_t> words_;
};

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

Recording read_job_archive(const Path& folder, const Catalogue& catalogue, const TimeZone& zone,
                           const Resources& resources) {
  Job job;
  ArchivedShare share;
  read_json(folder / "meta.json", [&](const Json& meta) {
    job = read_job(meta, zone);
    share = ArchivedShare(meta);
  });
  std::error_code ignored;
  Path data_file = folder / "data.json";
  for (const char* packed : {"data.json.gz", "data.json.zst"}) {
    if (std::filesystem::exists(folder / packed, ignored)) data_file = folder / packed;
  }
  Import import(catalogue, zone, resources);
  SampleSet& samples = import.samples;
  MetricReader metrics(import, job.span.start, share);
  Input input(data_file);
  read_json(input, metrics.items(), [&](const Json& data) { metrics.read_all(data); });
  count_each_flop_once(import);
  samples.stowed_bytes = import.shelf->bytes_in_memory();
  samples.all_within_job = true;
  share.apply(folder, metrics.power().first, metrics.power().second, samples);
  for (std::string& node : job.nodes) node = find_node(samples, node).value_or(node);
  std::set<std::string> listed;
  std::erase_if(job.nodes, [&](const std::string& node) { return !listed.insert(node).second; });
  for (const auto& [node, tracks] : samples.nodes) {
    if (!listed.contains(node)) job.nodes.push_back(node);
  }
  return {std::move(samples), std::move(job)};
}

}  // namespace jobwarden
