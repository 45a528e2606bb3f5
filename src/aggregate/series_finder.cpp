#include "aggregate/series_finder.hpp"

#include <algorithm>

#include "samples/round.hpp"

namespace jobwarden {
namespace {

bool is_whole_node(Scope scope) { return scope == Scope::node || scope == Scope::job; }

template <class Tracks>
bool has_ids(const Tracks& tracks, const std::string& name) {
  const auto found = tracks.find(name);
  return found != tracks.end() && !found->second.empty() && !found->second.rbegin()->first.empty();
}

}  // namespace

SeriesFinder::SeriesFinder(const Metric& metric, const SampleSet& samples,
                           const Catalogue& catalogue, double base_power_w)
    : metric_(metric), catalogue_(catalogue), step_(samples.step) {
  for (const auto& text : metric.formulas) formulas_.emplace_back(text, base_power_w);
  formulas_.push_back(Formula::identity(metric.name));
  scope_ = find_scope(samples);
}

Formula* SeriesFinder::formula_for(const NodeSamples& node) {
  for (Formula& formula : formulas_) {
    const bool own_readings = &formula == &formulas_.back();
    const auto is_there = [&](const std::string& input) {
      return !own_readings && catalogue_.is_counter(input) ? node.counters.contains(input)
                                                           : node.gauges.contains(input);
    };
    if (std::ranges::all_of(formula.inputs(), is_there)) return &formula;
  }
  return nullptr;
}

Scope SeriesFinder::find_scope(const SampleSet& samples) {
  if (const auto described = samples.described.find(metric_.name);
      described != samples.described.end()) {
    return described->second.scope;
  }
  for (const auto& [name, node] : samples.nodes) {
    const Formula* formula = formula_for(node);
    if (formula == nullptr) continue;
    const std::string& input = formula->inputs().front();
    if (!has_ids(node.counters, input) && !has_ids(node.gauges, input)) continue;
    if (const auto counted = node.counters.find(input);
        counted != node.counters.end() && counted->second.contains(kJobId))
      return Scope::job;
    const bool adds_up = formula != &formulas_.back() || metric_.additive;
    return adds_up || !is_whole_node(metric_.scope) ? metric_.scope : Scope::part;
  }
  const bool one_for_each_node = metric_.scope == Scope::job || metric_.scope == Scope::gpu;
  return one_for_each_node ? metric_.scope : Scope::node;
}

std::string_view SeriesFinder::series_of(std::string_view id, const Formula& formula) const {
  if (&formula == &formulas_.back() && !metric_.additive) return id;
  if (is_whole_node(scope_)) return "";
  return scope_ == Scope::socket ? id.substr(0, id.find('/')) : id;
}

template <class Value>
SeriesFinder::Groups<Value> SeriesFinder::group(const ByName<ByName<Track<Value>>>& tracks,
                                                const Formula& formula) {
  Groups<Value> groups;
  for (std::size_t input = 0; input < formula.inputs().size(); ++input) {
    const auto& by_id = tracks.at(formula.inputs()[input]);
    for (const auto& [id, track] : by_id) {
      const std::string_view series = series_of(id, formula);
      // A total beside its parts would count them twice, and a node is no peer of a CPU.
      const bool part_of_a_total = id != series && by_id.contains(series);
      const bool total_among_finer =
          id.empty() && !is_whole_node(scope_) && (scope_ != Scope::gpu || by_id.size() > 1);
      if (part_of_a_total || total_among_finer) {
        skipped_other_scope_ = true;
      } else {
        entry(groups, series).push_back({&track, input});
      }
    }
  }
  return groups;
}

std::size_t SeriesFinder::for_each_series(const NodeSamples& node, Span job, const Visit& visit) {
  Formula* formula = formula_for(node);
  if (formula == nullptr) return 0;
  const std::size_t inputs = formula->inputs().size();
  const auto visit_all = [&](const auto& groups, const auto& slice) {
    for (const auto& [series, parts] : groups) {
      std::vector<bool> fed(inputs);
      for (const auto& part : parts) fed[part.input] = true;
      const bool complete = std::find(fed.begin(), fed.end(), false) == fed.end();
      visit(complete ? slice(parts) : Slices{.inputs = inputs}, *formula);
    }
    return groups.size();
  };
  if (formula != &formulas_.back() && catalogue_.is_counter(formula->inputs().front())) {
    return visit_all(group(node.counters, *formula), [&](const auto& parts) {
      return slice_counters(parts, inputs, node.restarts);
    });
  }
  return visit_all(group(node.gauges, *formula),
                   [&](const auto& parts) { return slice_gauges(parts, inputs, job, step_); });
}

}  // namespace jobwarden
