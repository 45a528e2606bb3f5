#include "formats/line_protocol.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/text.hpp"
#include "core/units.hpp"
#include "formats/numbers.hpp"
#include "formats/series_limits.hpp"
#include "samples/node_names.hpp"
#include "samples/rounds_in_time.hpp"

namespace jobwarden {
namespace {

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
  return field == "value" ? line.measurement : line.measurement + joint + field;
}

/// A counter of traffic rises, and seldom falls.
bool looks_like_a_rate(const SampleSet& samples, const std::string& counter) {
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
  return falls * 3 > rises || (rises == 0 && steady > 0);
}

/// Gives each node the name that it has in `names`.
void rename_nodes(SampleSet& samples, const SampleSet& names) {
  SampleSet renamed;
  for (const auto& [node, tracks] : samples.nodes)
    append_tracks(renamed.nodes[find_node(names, node).value_or(node)], tracks);
  sort_readings(renamed);
  samples = std::move(renamed);
}

}  // namespace

bool is_protocol_line(std::string_view line) {
  const auto parsed = parse_protocol_line(line);
  return parsed && (parsed->time.empty() || parse_number<std::int64_t>(parsed->time));
}

void LineProtocolReader::read(Input& input) {
  while (const auto line = input.next_line()) {
    if (trim(*line).empty() || trim(*line).starts_with('#')) continue;
    const auto added = add_line(*line, input);
    require_few_series(counts_, input.name());
    if (added) continue;
    if (!input.line_was_cut()) throw Failure("{}: {}", input.where(), added.error());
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
  const auto time = parse_time(line->time);
  if (!time) return tl::unexpected(time.error());
  import_.times.add(*time, line->time, input);
  std::string node = node_of(*line);
  if (node.empty()) node = import_.unnamed_node;
  for (const auto& [field, value] : line->fields) {
    if (auto added = add_field(*line, field, value, *time, node); !added) return added;
  }
  return {};
}

const Target& LineProtocolReader::target_of(const ProtocolLine& line, const std::string& field) {
  const std::string format = "line_protocol";
  const auto [known, is_new] = targets_.try_emplace({name_of(line, field, '.'), tag(line, "unit")});
  const auto& [from, unit] = known->first;
  Target& target = known->second;
  if (!is_new) return target;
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
  return target;
}

Result<void> LineProtocolReader::add_field(const ProtocolLine& line, const std::string& field,
                                           std::string_view value, Time time,
                                           const std::string& node) {
  const Target& target = target_of(line, field);
  const auto [scope, id] = place_of(line, target);
  Gathered& gathered = gathered_[target.name];
  if (gathered.target.name.empty()) gathered.target = target;
  const auto factor = unit_factor(target.unit, gathered.target.unit);
  if (!factor)
    return because("{} has the unit '{}' here, and '{}' before", name_of(line, field, '.'),
                   target.unit, gathered.target.unit);
  NodeSamples& tracks = entry(gathered.by_scope[scope].nodes, node);
  if (target.is_counter) {
    const auto count = parse_counter(value, target.factor);
    if (!count) {
      const auto hint = rate_hints_.find(target.name);
      return because("{}: {}{}", name_of(line, field, '.'), count.error(),
                     hint == rate_hints_.end() ? "" : "; " + hint->second);
    }
    entry(tracks.counters[target.name], id).readings.push_back({time, *count});
  } else {
    const double number = parse_number<double>(value).value_or(NAN) * target.factor * *factor;
    entry(tracks.gauges[target.name], id)
        .readings.push_back({time, std::isfinite(number) ? std::optional(number) : std::nullopt});
  }
  const std::size_t ids =
      target.is_counter ? tracks.counters[target.name].size() : tracks.gauges[target.name].size();
  counts_ = {std::max(counts_.nodes, gathered.by_scope[scope].nodes.size()), gathered_.size(),
             std::max(counts_.series, ids)};
  return {};
}

void LineProtocolReader::finish() {
  SampleSet chosen;
  for (const auto& [name, gathered] : gathered_) {
    for (const auto& [scope, samples] : gathered.by_scope) {
      for (const auto& [node, tracks] : samples.nodes) chosen.nodes[node];
    }
  }
  merge_node_aliases(chosen);
  for (auto& [name, gathered] : gathered_) {
    for (auto& [scope, samples] : gathered.by_scope) rename_nodes(samples, chosen);
    const Scope scope = choose_common_scope(gathered.target, gathered.by_scope, import_, chosen);
    if (!gathered.target.is_counter)
      import_.samples.described[name] = {gathered.target.unit, scope};
    gathered.by_scope.clear();
  }
  sort_readings(chosen);
  for (const auto& [counter, hint] : rate_hints_) {
    if (looks_like_a_rate(chosen, counter))
      import_.warn(fmt::format("{} does not rise as a counter does; {}", counter, hint));
  }
  for (auto& [node, tracks] : chosen.nodes) {
    for (const auto& text : align_rounds(tracks, import_.catalogue)) import_.warn(text);
    append_tracks(import_.samples.nodes[node], tracks);
  }
}

}  // namespace jobwarden
