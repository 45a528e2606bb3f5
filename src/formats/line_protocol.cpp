#include "formats/line_protocol.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/text.hpp"
#include "core/units.hpp"
#include "formats/numbers.hpp"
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

}  // namespace

bool is_protocol_line(std::string_view line) {
  const auto parsed = parse_protocol_line(line);
  return parsed && (parsed->time.empty() || parse_number<std::int64_t>(parsed->time));
}

void LineProtocolReader::read(Input& input) {
  while (const auto line = input.next_line()) {
    if (trim(*line).empty() || trim(*line).starts_with('#')) continue;
    const auto added = add_line(*line, input);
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
  std::string node = node_of(*line);
  if (node.empty()) node = import_.unnamed_node;
  for (const auto& [field, value] : line->fields) {
    if (auto added = add_field(*line, field, value, *time, node); !added) return added;
  }
  return {};
}

Result<void> LineProtocolReader::add_field(const ProtocolLine& line, const std::string& field,
                                           std::string_view value, Time time,
                                           const std::string& node) {
  const std::string from =
      field == "value" ? line.measurement : fmt::format("{}.{}", line.measurement, field);
  const auto [known, is_new] = targets_.try_emplace({from, tag(line, "unit")});
  Target& target = known->second;
  if (is_new) {
    target =
        import_.target_for("line_protocol", from,
                           field == "value" ? from : fmt::format("{}_{}", line.measurement, field),
                           known->first.second);
  }
  const auto [scope, id] = place_of(line, target);
  Gathered& gathered = gathered_[target.name][scope];
  if (gathered.target.name.empty()) gathered.target = target;
  const auto factor = unit_factor(target.unit, gathered.target.unit);
  if (!factor)
    return because("{} has the unit '{}' here, and '{}' before", from, target.unit,
                   gathered.target.unit);
  NodeSamples& tracks = entry(gathered.samples.nodes, node);
  if (target.is_counter) {
    const auto count = parse_counter(value, target.factor);
    if (!count) return because("{}: {}", from, count.error());
    entry(tracks.counters[target.name], id).readings.push_back({time, *count});
  } else {
    const double number = parse_number<double>(value).value_or(NAN) * target.factor * *factor;
    entry(tracks.gauges[target.name], id)
        .readings.push_back({time, std::isfinite(number) ? std::optional(number) : std::nullopt});
  }
  return {};
}

void LineProtocolReader::finish() {
  SampleSet chosen;
  for (auto& [name, by_scope] : gathered_) {
    const auto ours = by_scope.begin()->second.target.scope;
    auto& [scope, gathered] =
        *std::ranges::min_element(by_scope, [&](const auto& one, const auto& other) {
          return is_better_scope(one.first, other.first, ours);
        });
    if (!gathered.target.is_counter)
      import_.samples.described[name] = {gathered.target.unit, scope};
    for (const auto& [node, tracks] : gathered.samples.nodes)
      append_tracks(chosen.nodes[node], tracks);
  }
  merge_node_aliases(chosen);
  sort_readings(chosen);
  for (auto& [node, tracks] : chosen.nodes) {
    align_rounds(tracks, import_.catalogue);
    append_tracks(import_.samples.nodes[node], tracks);
  }
}

}  // namespace jobwarden
