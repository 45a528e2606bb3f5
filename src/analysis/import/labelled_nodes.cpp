#include "analysis/import/labelled_nodes.hpp"

#include "analysis/import/added_readings.hpp"
#include "analysis/import/common_scope.hpp"
#include "analysis/import/cpu_sums.hpp"
#include "base/core/text.hpp"
#include "model/samples/rounds_in_time.hpp"

namespace jobwarden {
namespace {

/// A counter of traffic rises, and seldom falls.
struct CounterCourse {
  void add(const CounterTrack& stowed) {
    CounterTrack room;
    const auto& readings = at_hand(stowed, room).readings;
    for (std::size_t at = 1; at < readings.size(); ++at) {
      const std::uint64_t before = readings[at - 1].value.value_or(0);
      const std::uint64_t now = readings[at].value.value_or(0);
      rises += static_cast<std::size_t>(now > before);
      falls += static_cast<std::size_t>(now < before);
      steady += static_cast<std::size_t>(now == before && now != 0);
    }
  }
  bool varies() const { return falls * 3 > rises; }
  bool stands_still() const { return rises == 0 && steady > 0; }

  std::size_t rises = 0;
  std::size_t falls = 0;
  std::size_t steady = 0;
};

void leave_out_if_a_rate(const std::string& counter, const std::string& hint, SampleSet& samples,
                         Import& import) {
  const auto for_each_series = [&](const auto& visit) {
    for (auto& [node, tracks] : samples.nodes) {
      if (!tracks.counters.contains(counter)) continue;
      for (auto& [id, track] : tracks.counters[counter]) visit(track);
    }
  };
  CounterCourse course;
  for_each_series([&](const CounterTrack& track) { course.add(track); });
  if (!course.varies() && !course.stands_still()) return;
  import.warn(fmt::format("{} does not rise as a counter does{}; {}", counter,
                          course.varies() ? ", and was left out" : "", hint));
  if (!course.varies()) return;
  for_each_series([&](CounterTrack& track) {
    load(track);
    for (auto& reading : track.readings) reading.value.reset();
    import.shelf->stow(track);
  });
}

/// One node's readings, from their routes to their metrics. It changes nothing that is shared.
class RoutedNode {
 public:
  RoutedNode(NodeSamples raw, const std::vector<Route>& routes) {
    unpack(raw);
    take<std::uint64_t>(raw, routes);
    take<double>(raw, routes);
    for (auto& [key, group] : incomplete_) complete(*group.route, group.tracks);
    incomplete_.clear();
  }

  std::map<Scope, NodeSamples> by_scope;
  std::vector<std::pair<const Route*, std::string>> conflicts;
  std::vector<const Route*> without_cpus;

 private:
  struct Incomplete {
    const Route* route = nullptr;
    NodeSamples tracks;
  };

  template <class Value>
  void take(NodeSamples& raw, const std::vector<Route>& routes) {
    for (auto& [number, by_id] : tracks_of_kind<Value>(raw)) {
      const Route& route = routes.at(parse_number<std::size_t>(number).value_or(0));
      NodeSamples own;
      tracks_of_kind<Value>(own)[route.addend.empty() ? route.target.name : route.addend] =
          std::move(by_id);
      sort_readings(own);
      if (!own.conflict.empty()) conflicts.emplace_back(&route, own.conflict);
      if (!route.is_incomplete) {
        append_tracks(by_scope[route.scope], std::move(own));
        continue;
      }
      Incomplete& group = incomplete_[{route.group, route.scope}];
      group.route = &route;
      append_tracks(group.tracks, std::move(own));
    }
  }

  const ByName<GaugeTrack>* series_of(const std::string& name, Scope scope) const {
    const auto in = [](const NodeSamples& node, const std::string& gauge) {
      return node.gauges.contains(gauge) ? &node.gauges.at(gauge) : nullptr;
    };
    if (const auto own = incomplete_.find({name, scope}); own != incomplete_.end())
      return in(own->second.tracks, own->second.route->target.name);
    return by_scope.contains(scope) ? in(by_scope.at(scope), name) : nullptr;
  }

  void complete(const Route& route, const NodeSamples& parts) {
    const Target& target = route.target;
    if (!parts.gauges.contains(target.name)) return;
    NodeSamples whole;
    auto& sums = whole.gauges[target.name] = parts.gauges.at(target.name);
    for (const auto& [name, by_id] : parts.gauges) {
      for (const auto& [id, track] : by_id) {
        if (name != target.name && sums.contains(id)) add_readings(sums[id], track);
      }
    }
    if (target.mapping && target.mapping->summed) {
      const auto cpus = route.scope != Scope::node
                            ? 1
                            : cpus_in_sum(std::bind_front(&RoutedNode::series_of, this));
      if (!cpus) {
        without_cpus.push_back(&route);
        return;
      }
      for (auto& [id, track] : sums) divide_by_cpus(track, *cpus);
    }
    append_tracks(by_scope[route.scope], std::move(whole));
  }

  std::map<std::pair<std::string, Scope>, Incomplete> incomplete_;
};

/// Collects the nodes by metric and scope.
class MetricGatherer {
 public:
  MetricGatherer(const std::string& files, Import& import) : files_(files), import_(import) {}

  void add(const std::string& name, RoutedNode& node) {
    for (const auto& [route, conflict] : node.conflicts) note_conflict(*route, name, conflict);
    for (const Route* route : node.without_cpus) {
      const std::string reason =
          route->group +
          " is a sum over a node's CPUs, and the input has no num_cpus to divide it by";
      import_.samples.missing.emplace(route->target.name, reason);
      import_.warn(reason);
    }
    for (auto& [scope, tracks] : node.by_scope) {
      for (auto& [metric, by_id] : tracks.counters)
        by_metric_[metric][scope].nodes[name].counters[metric] = std::move(by_id);
      for (auto& [metric, by_id] : tracks.gauges)
        by_metric_[metric][scope].nodes[name].gauges[metric] = std::move(by_id);
    }
  }

  void choose_scopes(const std::vector<Route>& routes, SampleSet& chosen) {
    for (const Route& route : routes) {
      const Target& target = route.target;
      auto gathered = by_metric_.extract(target.name);
      if (!gathered || left_out_.contains(target.name)) continue;
      const Scope scope = choose_common_scope(target, gathered.mapped(), import_, chosen);
      if (!target.is_counter) import_.samples.described[target.name] = {target.unit, scope};
    }
  }

 private:
  void note_conflict(const Route& route, const std::string& node, const std::string& conflict) {
    const std::string text = printable(fmt::format("readings conflict: on {}, {}", node, conflict));
    if (route.target.mapping) throw Failure("{}: {}; {}", files_, text, route.kind->why_conflict);
    if (left_out_.insert(route.target.name).second) {
      import_.warn(fmt::format("{} was left out, since no tag tells its series apart: {}",
                               route.target.name, text));
    }
  }

  const std::string& files_;
  Import& import_;
  ByName<ByScope> by_metric_;
  std::set<std::string> left_out_;
};

}  // namespace

void add_labelled_nodes(SampleSet raw, const LabelledRoutes& routes, const std::string& files,
                        Import& import) {
  if (raw.nodes.empty()) return;
  MemoryNeed need = MemoryNeed::of(raw);
  // The shelf fills meanwhile, and a sum is a copy.
  need.throughout +=
      std::min(import.resources.memory_cap / 8, need.largest_node * raw.nodes.size());
  need.largest_node += need.largest_node / 4;
  const std::size_t threads = need.nodes_at_once(import.resources);
  const RoundAligner aligner(import.catalogue);
  MetricGatherer gatherer(files, import);
  SampleSet chosen;
  std::vector<std::pair<std::string, NodeSamples>> nodes(std::make_move_iterator(raw.nodes.begin()),
                                                         std::make_move_iterator(raw.nodes.end()));
  raw = {};
  for_each_at_once(nodes.size(), threads, [&](std::size_t at) {
    const auto node = std::make_shared<RoutedNode>(std::move(nodes[at].second), routes.all());
    std::vector<std::string> warnings;
    for (auto& [scope, tracks] : node->by_scope) {
      sort_readings(tracks);
      std::ranges::move(aligner.align(tracks), std::back_inserter(warnings));
      sort_readings(tracks);
      import.shelf->stow(tracks);
    }
    return [&, at, node, warnings] {
      chosen.nodes[nodes[at].first];
      gatherer.add(nodes[at].first, *node);
      for (const std::string& text : warnings) import.warn(text);
    };
  });
  gatherer.choose_scopes(routes.all(), chosen);
  for (const auto& [counter, hint] : routes.rate_hints())
    leave_out_if_a_rate(counter, hint, chosen, import);
  for (auto& [name, tracks] : chosen.nodes)
    append_tracks(import.samples.nodes[name], std::move(tracks));
  count_each_flop_once(import);
}

}  // namespace jobwarden
