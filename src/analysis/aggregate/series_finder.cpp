#include "analysis/aggregate/series_finder.hpp"

#include <algorithm>

#include "model/samples/round.hpp"

namespace jobwarden {
namespace {

bool is_whole_node(Scope scope) { return scope == Scope::node || scope == Scope::job; }

template <class Tracks>
bool has_ids(const Tracks& tracks, const std::string& name) {
  const auto found = tracks.find(name);
  return found != tracks.end() && !found->second.empty() && !found->second.rbegin()->first.empty();
}

}  // namespace

SeriesFinder::SeriesFinder(const Metric& metric, const InputFacts& input,
                           const Catalogue& catalogue, double base_power_w)
    : metric_(metric), catalogue_(catalogue), input_(input) {
  for (const auto& text : metric.formulas) formulas_.emplace_back(text, base_power_w);
  formulas_.push_back(Formula::identity(metric.name));
  if (const auto described = input.described.find(metric.name);
      described != input.described.end()) {
    scope_ = described->second.scope;
    scope_is_settled_ = true;
  } else if (metric.scope == Scope::job || metric.scope == Scope::gpu) {
    scope_ = metric.scope;
  }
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

bool SeriesFinder::settle_scope(const NodeSamples& node) {
  const Formula* formula = scope_is_settled_ ? nullptr : formula_for(node);
  if (formula == nullptr) return false;
  const std::string& input = formula->inputs().front();
  if (!has_ids(node.counters, input) && !has_ids(node.gauges, input)) {
    has_seen_whole_nodes_ = true;
    return false;
  }
  scope_is_settled_ = true;
  const auto counted = node.counters.find(input);
  const bool adds_up = formula != &formulas_.back() || metric_.additive;
  if (counted != node.counters.end() && counted->second.contains(kJobId)) {
    scope_ = Scope::job;
  } else {
    scope_ = adds_up || !is_whole_node(metric_.scope) ? metric_.scope : Scope::part;
  }
  return has_seen_whole_nodes_ && !is_whole_node(scope_) && scope_ != Scope::gpu;
}

std::string_view SeriesFinder::series_of(std::string_view id, const Formula& formula) const {
  if (&formula == &formulas_.back() && !metric_.additive) return id;
  if (is_whole_node(scope_)) return "";
  return scope_ == Scope::socket ? id.substr(0, id.find('/')) : id;
}

template <class Value>
SeriesFinder::Groups<Value> SeriesFinder::group(const ByName<ByName<Track<Value>>>& tracks,
                                                const Formula& formula,
                                                bool& skipped_other_scope) const {
  Groups<Value> groups;
  for (std::size_t input = 0; input < formula.inputs().size(); ++input) {
    const auto& by_id = tracks.at(formula.inputs()[input]);
    const ReadingLimits& limits = catalogue_.limits_of(formula.inputs()[input]);
    for (const auto& [id, track] : by_id) {
      const std::string_view series = series_of(id, formula);
      // A total beside its parts would count them twice, and a node is no peer of a CPU.
      const bool part_of_a_total = id != series && by_id.contains(series);
      const bool total_among_finer =
          id.empty() && !is_whole_node(scope_) && (scope_ != Scope::gpu || by_id.size() > 1);
      if (part_of_a_total || total_among_finer) {
        skipped_other_scope = true;
      } else {
        entry(groups, series).push_back({&track, input, &limits});
      }
    }
  }
  return groups;
}

SeriesFinder::Found SeriesFinder::for_each_series(const NodeSamples& node, Span job,
                                                  const Visit& visit) {
  Formula* formula = formula_for(node);
  if (formula == nullptr) return {};
  bool skipped = false;
  const std::size_t inputs = formula->inputs().size();
  const auto visit_all = [&](const auto& groups, const auto& slice) {
    for (const auto& [series, parts] : groups) {
      std::vector<bool> fed(inputs);
      for (const auto& part : parts) fed[part.input] = true;
      const bool complete = std::find(fed.begin(), fed.end(), false) == fed.end();
      const auto take = [&, id = std::string_view(series)](Slices& slices) {
        slices.id = id;
        visit(slices, *formula);
      };
      Slices none{.inputs = inputs};
      complete ? slice(parts, take) : take(none);
    }
    return Found{groups.size(), skipped};
  };
  if (formula != &formulas_.back() && catalogue_.is_counter(formula->inputs().front())) {
    return visit_all(group(node.counters, *formula, skipped),
                     [&](const auto& parts, const auto& take) {
                       Slices slices = slice_counters(parts, inputs, job, node.restarts);
                       take(slices);
                     });
  }
  return visit_all(group(node.gauges, *formula, skipped), [&](const auto& parts, const auto& take) {
    const Duration step = node.step.value_or(input_.step);
    slice_gauges(parts, inputs, job, Reach(*parts.front().track, job, step, input_.all_within_job),
                 take);
  });
}

}  // namespace jobwarden
