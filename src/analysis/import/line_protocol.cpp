#include "analysis/import/line_protocol.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "analysis/import/added_readings.hpp"
#include "analysis/import/cpu_sums.hpp"
#include "analysis/import/series_limits.hpp"
#include "analysis/input/numbers.hpp"
#include "base/calendar/parse_time.hpp"
#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "model/samples/node_names.hpp"
#include "model/samples/rounds_in_time.hpp"

namespace jobwarden {
namespace {

constexpr const char* kProtocolFormat = "line_protocol";

// These say what a reading is, where, or in what state, but not of which device.
constexpr auto kNoIdentity =
    std::to_array<std::string_view>({"host", "hostname", "node", "cluster", "unit", "type",
                                     "source", "group", "pstate", "compute_mode", "lid"});

std::string tag(const ProtocolLine& line, std::string_view key) {
  const auto found = line.tags.find(key);
  return found == line.tags.end() ? "" : found->second;
}

std::string node_of(const ProtocolLine& line) {
  for (const char* key : {"hostname", "host", "node"}) {
    if (std::string name = tag(line, key); !name.empty()) return name;
  }
  return "";
}

std::pair<Scope, std::string> place_of(const ProtocolLine& line, const Target& target) {
  std::vector<std::string> parts;
  if (target.mapping) {
    for (const auto& key : target.mapping->id_tags) {
      if (line.tags.contains(key)) parts.push_back(tag(line, key));
    }
  }
  const auto typed = foreign_scope(tag(line, "type"));
  if (parts.empty()) {
    for (const auto& [key, value] : line.tags) {
      const bool identifies = key == "type" ? !typed : std::ranges::count(kNoIdentity, key) == 0;
      if (identifies && (key != "type-id" || typed != Scope::node)) parts.push_back(value);
    }
  }
  if (tag(line, "cpu") == "cpu-total") return {Scope::node, ""};
  const std::string id = join(parts, "/");
  if (typed) return {*typed, id};
  if (target.mapping)
    return {target.mapping->scope.value_or(target.scope.value_or(Scope::node)), id};
  return {id.empty() ? Scope::node : Scope::part, id};
}

std::string name_of(const ProtocolLine& line, const std::string& field, char joint) {
  // cc-metric-collector's slices of a GPU are no further GPUs, and repeat its power.
  const std::string name =
      tag(line, "stype") == "mig" ? "mig_" + line.measurement : line.measurement;
  return field == "value" ? name : name + joint + field;
}

/// A counter of traffic rises, and seldom falls.
enum class Behaviour : std::uint8_t { rises, stands_still, varies };

Behaviour behaviour_of(const SampleSet& samples, const std::string& counter) {
  std::size_t rises = 0;
  std::size_t falls = 0;
  std::size_t steady = 0;
  for (const auto& [node, tracks] : samples.nodes) {
    const auto found = tracks.counters.find(counter);
    if (found == tracks.counters.end()) continue;
    for (const auto& [id, track] : found->second) {
      for (std::size_t at = 1; at < track.readings.size(); ++at) {
        const std::uint64_t before = track.readings[at - 1].value.value_or(0);
        const std::uint64_t now = track.readings[at].value.value_or(0);
        rises += static_cast<std::size_t>(now > before);
        falls += static_cast<std::size_t>(now < before);
        steady += static_cast<std::size_t>(now == before && now != 0);
      }
    }
  }
  if (falls * 3 > rises) return Behaviour::varies;
  return rises == 0 && steady > 0 ? Behaviour::stands_still : Behaviour::rises;
}

/// Gives each node the name that it has in `names`.
void rename_nodes(SampleSet& samples, const SampleSet& names) {
  SampleSet renamed;
  for (const auto& [node, tracks] : samples.nodes)
    append_tracks(renamed.nodes[find_node(names, node).value_or(node)], tracks);
  sort_readings(renamed);
  samples = std::move(renamed);
}

/// Adds the node's other gauges to those of the target, and drops them.
void add_up_to(const Target& target, NodeSamples& node) {
  auto sums = std::move(node.gauges[target.name]);
  for (const auto& [name, by_id] : node.gauges) {
    for (const auto& [id, track] : by_id) {
      if (sums.contains(id)) add_readings(sums[id], track);
    }
  }
  node.gauges = {{target.name, std::move(sums)}};
}

}  // namespace

bool is_protocol_line(std::string_view line) {
  const auto parsed = parse_protocol_line(line);
  return parsed && (parsed->time.empty() || parse_number<std::int64_t>(parsed->time));
}

LineProtocolReader::LineProtocolReader(Import& import, std::string unnamed_node)
    : import_(import), unnamed_node_(std::move(unnamed_node)) {
  for (const Mapping& mapping : import.catalogue.mappings(kProtocolFormat)) {
    if (mapping.plus.empty() || mapping.to.empty()) continue;
    const std::string unit =
        mapping.unit.empty() ? import.catalogue.unit_of(mapping.to.front()) : mapping.unit;
    const Target sum = import.target_for(kProtocolFormat, mapping.from, mapping.from, unit);
    if (sum.is_counter || !sum.mapping) continue;
    for (const std::string& name : mapping.plus) sums_.emplace(name, sum);
  }
}

void LineProtocolReader::read(Input& input) {
  files_.push_back(input.name());
  while (const auto line = input.next_line()) {
    if (trim(*line).empty() || trim(*line).starts_with('#')) continue;
    const auto added = add_line(*line, input);
    require_few_series(counts_, input.name());
    if (added) continue;
    if (!input.line_was_cut()) throw Failure("{}: {}", input.where(), added.error().message);
    import_.warn(input.cut_line_warning(*line));
  }
}

Result<void> LineProtocolReader::add_line(std::string_view text, const Input& input) {
  const auto line = parse_protocol_line(text);
  if (!line) return tl::unexpected(line.error());
  // Without its last digits a time is still a time, in another unit.
  if (line->time.empty() || (input.line_was_cut() && line->time.size() < time_digits_)) {
    return because("expected a time at the end of {}", excerpt(text));
  }
  time_digits_ = line->time.size();
  const auto time = parse_time(line->time, import_.zone);
  if (!time) return tl::unexpected(time.error());
  import_.times.add(*time, line->time, input);
  std::string node = node_of(*line);
  if (node.empty()) node = unnamed_node_;
  for (const auto& [field, value] : line->fields) {
    if (auto added = add_field(*line, field, value, *time, node); !added) return added;
  }
  return {};
}

const LineProtocolReader::Destination& LineProtocolReader::destination_of(
    const ProtocolLine& line, const std::string& field) {
  const std::string format = kProtocolFormat;
  const auto [known, is_new] =
      destinations_.try_emplace({name_of(line, field, '.'), tag(line, "unit")});
  if (!is_new) return known->second;
  const auto& [from, unit] = known->first;
  auto& [target, also_added_to] = known->second;
  if (sums_.contains(from)) also_added_to = &sums_.at(from);
  // A site may also map the name that a report shows.
  const std::string shown = name_of(line, field, '_');
  const auto is_listed = [&](const Catalogue& catalogue, const std::string& name) {
    return std::ranges::count(catalogue.mappings(format), name, &Mapping::from) > 0;
  };
  const bool by_shown = !is_listed(import_.catalogue, from) &&
                        is_listed(import_.catalogue, shown) &&
                        !is_listed(Catalogue::built_in(), shown);
  target = import_.target_for(format, by_shown ? shown : from, shown, unit);
  if (target.is_counter && unit.empty() && target.mapping && target.mapping->to.size() > 1) {
    const std::string& rate = target.mapping->to.back();
    rate_hints_[target.name] = fmt::format(
        R"(if {0} is a rate, put "{0}" = {{ to = "{1}", unit = "{2}" }} under [mapping.{3}])", from,
        rate, import_.catalogue.unit_of(rate), format);
  }
  return known->second;
}

LineProtocolReader::Gathered& LineProtocolReader::gathered_for(const Target& target) {
  const bool is_incomplete = target.mapping && !target.is_counter &&
                             (target.mapping->summed || !target.mapping->plus.empty());
  Gathered& gathered = is_incomplete ? incomplete_[target.mapping->from] : gathered_[target.name];
  if (gathered.target.name.empty()) gathered.target = target;
  return gathered;
}

Result<void> LineProtocolReader::add_field(const ProtocolLine& line, const std::string& field,
                                           std::string_view value, Time time,
                                           const std::string& node) {
  const auto& [target, also_added_to] = destination_of(line, field);
  const auto level = [&](double factor) {
    const double number = parse_number<double>(value).value_or(NAN) * factor;
    return Reading<double>{time, std::isfinite(number) ? std::optional(number) : std::nullopt};
  };
  if (also_added_to != nullptr) {
    const auto [scope, id] = place_of(line, *also_added_to);
    auto& gauges = gathered_for(*also_added_to).by_scope[scope].nodes[node].gauges;
    gauges["+" + name_of(line, field, '.')][id].readings.push_back(level(also_added_to->factor));
  }
  auto [scope, id] = place_of(line, target);
  if (scope == Scope::gpu && line.tags.contains("index"))
    id = import_.gpu_ids.id_for(node, tag(line, "uuid"), id);
  Gathered& gathered = gathered_for(target);
  const auto factor = unit_factor(target.unit, gathered.target.unit);
  if (!factor)
    return because("{} has the unit '{}' here, and '{}' before", name_of(line, field, '.'),
                   target.unit, gathered.target.unit);
  NodeSamples& tracks = entry(gathered.by_scope[scope].nodes, node);
  if (target.is_counter) {
    const auto count = parse_counter(value, target.factor);
    if (!count) {
      const auto hint = rate_hints_.find(target.name);
      return because("{}: {}{}", name_of(line, field, '.'), count.error().message,
                     hint == rate_hints_.end() ? "" : "; " + hint->second);
    }
    entry(tracks.counters[target.name], id).readings.push_back({time, *count});
  } else {
    entry(tracks.gauges[target.name], id).readings.push_back(level(target.factor * *factor));
  }
  const std::size_t ids =
      target.is_counter ? tracks.counters[target.name].size() : tracks.gauges[target.name].size();
  counts_ = {std::max(counts_.nodes, gathered.by_scope[scope].nodes.size()), gathered_.size(),
             std::max(counts_.series, ids)};
  return {};
}

/// Renames its nodes and sorts its readings. False if they conflict, and it is none of ours.
bool LineProtocolReader::settle(Gathered& gathered, const SampleSet& names) {
  for (auto& [scope, samples] : gathered.by_scope) {
    rename_nodes(samples, names);
    for (const auto& [node, tracks] : samples.nodes) {
      if (tracks.conflict.empty()) continue;
      const std::string conflict =
          printable(fmt::format("readings conflict: on {}, {}", node, tracks.conflict));
      if (gathered.target.mapping)
        throw Failure("{}: {}; do two hosts have one name?", name_some(files_), conflict);
      import_.warn(fmt::format("{} was left out, since no tag tells its series apart: {}",
                               gathered.target.name, conflict));
      return false;
    }
  }
  return true;
}

const ByName<GaugeTrack>* LineProtocolReader::series_of(const std::string& name, Scope scope,
                                                        const std::string& node) const {
  const auto& all = incomplete_.contains(name) ? incomplete_ : gathered_;
  const auto gathered = all.find(name);
  if (gathered == all.end()) return nullptr;
  const auto& [target, by_scope] = gathered->second;
  if (!by_scope.contains(scope) || !by_scope.at(scope).nodes.contains(node)) return nullptr;
  const auto& gauges = by_scope.at(scope).nodes.at(node).gauges;
  return gauges.contains(target.name) ? &gauges.at(target.name) : nullptr;
}

void LineProtocolReader::complete_values() {
  const auto complete = [&](const Target& target, Scope scope, const std::string& node,
                            NodeSamples tracks) {
    add_up_to(target, tracks);
    auto& by_id = tracks.gauges[target.name];
    if (by_id.empty()) return;
    if (target.mapping && target.mapping->summed) {
      const auto cpus =
          scope != Scope::node ? 1 : cpus_in_sum([&](const std::string& name, Scope in) {
            return series_of(name, in, node);
          });
      if (!cpus) {
        const std::string reason =
            target.mapping->from +
            " is a sum over a node's CPUs, and the input has no num_cpus to divide it by";
        import_.samples.missing.emplace(target.name, reason);
        import_.warn(reason);
        return;
      }
      for (auto& [id, track] : by_id) divide_by_cpus(track, *cpus);
    }
    Gathered& gathered = gathered_.try_emplace(target.name, Gathered{target}).first->second;
    NodeSamples& all = gathered.by_scope[scope].nodes[node];
    append_tracks(all, tracks);
    sort_readings(all);
  };
  for (const auto& [name, gathered] : incomplete_) {
    for (const auto& [scope, samples] : gathered.by_scope) {
      for (const auto& [node, tracks] : samples.nodes)
        complete(gathered.target, scope, node, tracks);
    }
  }
  incomplete_.clear();
}

void LineProtocolReader::leave_out_rates(SampleSet& samples) {
  for (const auto& [counter, hint] : rate_hints_) {
    const Behaviour behaviour = behaviour_of(samples, counter);
    if (behaviour == Behaviour::rises) continue;
    const bool varies = behaviour == Behaviour::varies;
    import_.warn(fmt::format("{} does not rise as a counter does{}; {}", counter,
                             varies ? ", and was left out" : "", hint));
    if (!varies) continue;
    for (auto& [node, tracks] : samples.nodes) {
      if (!tracks.counters.contains(counter)) continue;
      for (auto& [id, track] : tracks.counters[counter]) {
        for (auto& reading : track.readings) reading.value.reset();
      }
    }
  }
}

void LineProtocolReader::finish() {
  SampleSet chosen;
  for (const auto* all : {&gathered_, &incomplete_}) {
    for (const auto& [name, gathered] : *all) {
      for (const auto& [scope, samples] : gathered.by_scope) {
        for (const auto& [node, tracks] : samples.nodes) chosen.nodes[node];
      }
    }
  }
  merge_node_aliases(chosen);
  for (auto* all : {&gathered_, &incomplete_}) {
    for (auto at = all->begin(); at != all->end();)
      at = settle(at->second, chosen) ? std::next(at) : all->erase(at);
  }
  complete_values();
  for (auto& [name, gathered] : gathered_) {
    const Scope scope = choose_common_scope(gathered.target, gathered.by_scope, import_, chosen);
    if (!gathered.target.is_counter)
      import_.samples.described[name] = {gathered.target.unit, scope};
    gathered.by_scope.clear();
  }
  sort_readings(chosen);
  leave_out_rates(chosen);
  for (auto& [node, tracks] : chosen.nodes) {
    for (const auto& text : align_rounds(tracks, import_.catalogue)) import_.warn(text);
    append_tracks(import_.samples.nodes[node], tracks);
  }
  sort_readings(import_.samples);
  count_each_flop_once(import_);
}

}  // namespace jobwarden
