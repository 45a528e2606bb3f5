#include <algorithm>
#include <cmath>
#include <set>

#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "model/samples/catalogue.hpp"
#include "model/samples/formula.hpp"
#include "model/samples/toml_reader.hpp"

namespace jobwarden {

class CatalogueReader : TomlReader {
 public:
  CatalogueReader(Catalogue& catalogue, const std::string& file)
      : TomlReader(file), catalogue_(catalogue), earlier_counters_(catalogue.counters_) {}

  void read(std::string_view toml_text) {
    const toml::table document = parse(toml_text);
    read_inputs(document.get("counters"), catalogue_.counters_);
    read_inputs(document.get("gauges"), catalogue_.gauges_);
    if (const toml::node* events = document.get("events")) read_events(table(*events), "");
    if (const toml::node* metrics = document.get("metric")) {
      if (!metrics->is_array_of_tables()) fail(*metrics, "expected [[metric]] entries");
      for (const toml::node& entry : *metrics->as_array()) read_metric(table(entry));
    }
    if (const toml::node* formats = document.get("mapping")) {
      for (const auto& [format, entries] : table(*formats))
        read_mappings(std::string(format), entries);
    }
  }

 private:
  const toml::table& table(const toml::node& node) const {
    if (!node.is_table()) fail(node, "expected a table");
    return *node.as_table();
  }

  template <class Value>
  Value value(const toml::table& entry, std::string_view key,
              const std::optional<Value>& otherwise) const {
    const toml::node* node = entry.get(key);
    const auto found = node == nullptr ? otherwise : node->value<Value>();
    if (found) return *found;
    fail(node == nullptr ? entry : *node, fmt::format("'{}' is missing or of the wrong type", key));
  }

  /// One text, or a list of them.
  std::vector<std::string> texts(const toml::node* node) const {
    if (node == nullptr) return {};
    if (const auto* text = node->as_string()) return {text->get()};
    if (!node->is_array()) fail(*node, "expected text, or a list of texts");
    std::vector<std::string> found;
    for (const toml::node& item : *node->as_array())
      std::ranges::move(texts(&item), std::back_inserter(found));
    return found;
  }

  void allow_only(const toml::table& entry, const std::vector<std::string_view>& keys) const {
    for (const auto& [key, node] : entry) position_of(key, node, keys);
  }

  std::optional<Scope> scope(const toml::table& entry) const {
    const toml::node* node = entry.get("scope");
    if (node == nullptr) return std::nullopt;
    const auto found = scope_name.parse(node->value_or(std::string_view()));
    if (!found) fail(*node, "expected the scope node, socket, cpu, gpu or job");
    return found;
  }

  /// Limits that an entry does not state stay as they were, unless its unit is another.
  void read_limits(const toml::table& entry, const std::string& name,
                   const std::string& unit) const {
    if (unit != catalogue_.unit_of(name)) catalogue_.limits_.erase(name);
    ReadingLimits& limits = catalogue_.limits_[name];
    if (const toml::node* node = entry.get("range")) {
      const toml::node_view ends(node);
      limits.least = ends[0].value_or(std::nan(""));
      limits.most = ends[1].value_or(std::nan(""));
      if (ends[2] || !std::isless(limits.least, limits.most))
        fail(*node, "expected a range from low to high, such as [0, 100] or [0, inf]");
    }
    if (const toml::node* node = entry.get("stops_at")) {
      const auto refuse = [&] { fail(*node, "expected a list of counts, such as [4294967295]"); };
      if (!node->is_array()) refuse();
      limits.stops_at.clear();
      for (const toml::node& top : *node->as_array()) {
        if (top.value_or(std::int64_t{0}) <= 0) refuse();
        limits.stops_at.push_back(top.value_or(std::int64_t{0}));
      }
    }
  }

  /// A list of names, or a table that gives each its unit, or a table of its unit and limits.
  void read_inputs(const toml::node* node,
                   std::map<std::string, std::string, std::less<>>& inputs) const {
    if (node == nullptr || !node->is_table()) {
      for (const auto& name : texts(node)) inputs.emplace(name, "");
      return;
    }
    for (const auto& [key, described] : table(*node)) {
      const std::string name(key);
      const toml::table no_limits;
      const toml::table& entry = described.is_table() ? table(described) : no_limits;
      allow_only(entry, {"unit", &inputs == &catalogue_.counters_ ? "stops_at" : "range"});
      const auto unit = described.is_table()
                            ? value<std::string>(entry, "unit", catalogue_.unit_of(name))
                            : value<std::string>(table(*node), name, {});
      read_limits(entry, name, unit);
      inputs[name] = unit;
    }
  }

  std::string nearest(std::string_view name) const {
    std::vector<std::string_view> names;
    for (const auto* inputs : {&catalogue_.counters_, &catalogue_.gauges_}) {
      for (const auto& [input, unit] : *inputs) names.push_back(input);
    }
    return std::string(names[nearest_name(name, names)]);
  }

  const CounterEvents* site_counter(std::string_view name) const {
    const auto found = std::ranges::find(catalogue_.site_counters_, name, &CounterEvents::counter);
    return found == catalogue_.site_counters_.end() ? nullptr : &*found;
  }

  /// A metric's events must not change what another metric counts. `metric` is empty for [events].
  void check_counter_name(const std::string& name, const std::string& metric,
                          const toml::node& where) const {
    if (name == "t" || name == "base_power_w" ||
        (catalogue_.knows(name) && !catalogue_.is_counter(name)))
      fail(where, fmt::format("'{}' is taken, and cannot name a counter", name));
    const CounterEvents* old = site_counter(name);
    if (metric.empty() ||
        (old != nullptr ? old->group == metric : !earlier_counters_.contains(name)))
      return;
    fail(where, fmt::format("the counter '{}' exists already{}; use it in the formula without "
                            "listing it, or give this one another name",
                            name, old == nullptr || old->group.empty() ? "" : " in " + old->group));
  }

  void read_events(const toml::table& events, const std::string& group) {
    for (const auto& [name, listed] : events) {
      CounterEvents counter{std::string(name), {}, group};
      check_counter_name(counter.counter, group, listed);
      for (const auto& text : texts(&listed)) {
        const auto spec = EventSpec::parse(text);
        if (!spec) fail(listed, spec.error().message);
        counter.events.push_back(*spec);
      }
      if (counter.events.empty()) fail(listed, "a counter needs an event");
      std::erase_if(catalogue_.site_counters_,
                    [&](const auto& old) { return old.counter == counter.counter; });
      catalogue_.counters_.emplace(name, "");
      catalogue_.site_counters_.push_back(std::move(counter));
    }
  }

  /// Counters are added up to the scope, but cannot be divided or moved to another device.
  void check_scope(const std::string& input, Scope scope, const toml::node& where) const {
    const CounterEvents* counter = site_counter(input);
    const bool of_the_node = counter != nullptr || earlier_counters_.contains(input);
    const bool outside_cores =
        counter == nullptr
            ? of_the_node && input == "dram_lines"
            : std::ranges::any_of(counter->events, [](const EventSpec& event) {
                return event.pmu.starts_with("uncore_") || event.pmu.starts_with("amd_");
              });
    if ((scope == Scope::gpu && of_the_node) || (scope == Scope::cpu && outside_cores) ||
        (scope == Scope::job && of_the_node && !input.starts_with("job_"))) {
      fail(where, fmt::format("'{}' is not counted for each {}; use the scope {}socket or node",
                              input, scope_name(scope), outside_cores ? "" : "cpu, "));
    }
  }

  void check_formula(const std::string& text, Scope scope, const toml::node& where) const {
    std::vector<std::string> inputs;
    try {
      inputs = Formula(text, 0).inputs();
    } catch (const Failure& failure) {
      fail(where, failure.what());
    }
    if (inputs.empty()) fail(where, fmt::format("the formula '{}' has no input", text));
    for (const auto& input : inputs) {
      if (!catalogue_.is_input(input)) {
        fail(where, fmt::format("'{}' in the formula '{}' is neither a counter nor a gauge; the "
                                "nearest is {}",
                                input, text, nearest(input)));
      }
      check_scope(input, scope, where);
      if (catalogue_.is_counter(input) != catalogue_.is_counter(inputs.front())) {
        fail(where, fmt::format("the formula '{}' mixes counters and gauges", text));
      }
    }
  }

  void read_metric(const toml::table& entry) {
    allow_only(entry,
               {"name", "title", "description", "scope", "formula", "events", "unit", "json_unit",
                "core", "additive", "needs_whole_node", "min_seconds", "range"});
    const auto unit = value<std::string>(entry, "unit", {});
    value<std::string>(entry, "scope", {});
    Metric metric{.name = value<std::string>(entry, "name", {}),
                  .description = value<std::string>(entry, "description", ""),
                  .scope = scope(entry).value_or(Scope::node),
                  .formulas = texts(entry.get("formula")),
                  .unit = unit,
                  .json_unit = value<std::string>(entry, "json_unit", unit),
                  .core = value<bool>(entry, "core", false),
                  .additive = value<bool>(entry, "additive", false),
                  .needs_whole_node = value<bool>(entry, "needs_whole_node", false),
                  .min_seconds = value<double>(entry, "min_seconds", 0),
                  .title = value<std::string>(entry, "title", "")};
    if (std::isnan(metric.min_seconds) || metric.min_seconds < 0 ||
        metric.min_seconds > kLongestSeconds)
      fail(entry, fmt::format("expected min_seconds from 0 to {:g}", kLongestSeconds));
    if (!metrics_read_.insert(metric.name).second)
      fail(entry, fmt::format("the metric '{}' is in this file twice", metric.name));
    if (const toml::node* events = entry.get("events")) {
      if (metric.formulas.empty()) fail(*events, "a metric with events needs a formula");
      read_events(table(*events), metric.name);
    }
    for (const auto& formula : metric.formulas)
      check_formula(formula, metric.scope, *entry.get("formula"));
    if (catalogue_.is_input(metric.name))
      fail(entry, fmt::format("'{}' is already a counter or a gauge", metric.name));
    if (!unit_factor(unit, metric.json_unit))
      fail(entry, fmt::format("{} is not a multiple of {}", metric.json_unit, unit));
    read_limits(entry, metric.name, unit);
    auto& metrics = catalogue_.metrics_;
    const auto old = std::ranges::find(metrics, metric.name, &Metric::name);
    metric.core = metric.core || (old != metrics.end() && old->core);
    (old == metrics.end() ? metrics.emplace_back() : *old) = std::move(metric);
  }

  void read_mappings(const std::string& format, const toml::node& entries) {
    if (!catalogue_.mappings_.contains(format)) {
      std::vector<std::string> formats;
      formats.reserve(catalogue_.mappings_.size());
      for (const auto& [name, listed] : catalogue_.mappings_) formats.push_back(name);
      fail(entries, "expected one of the formats " + join(formats, ", "));
    }
    for (const auto& [from, node] : table(entries)) read_mapping(format, std::string(from), node);
  }

  LabelPatterns patterns(const toml::node* node) const {
    LabelPatterns found;
    if (node == nullptr) return found;
    for (const auto& [label, values] : table(*node)) found[std::string(label)] = texts(&values);
    return found;
  }

  void read_mapping(const std::string& format, const std::string& from, const toml::node& node) {
    const bool in_any_case =
        format == "nvidia_smi" || format == "amd_smi" || format == "dcgm" || format == "wide_csv";
    const toml::table& entry = table(node);
    // To TOML, a name with a dot and no quotes is a table in a table.
    bool has_inner = false;
    for (const auto& [key, inner] : entry) {
      if (!inner.is_table() || key == "only" || key == "except" || key == "needs") continue;
      has_inner = true;
      read_mapping(format, fmt::format("{}.{}", from, key.str()), inner);
    }
    if (has_inner && std::all_of(entry.begin(), entry.end(),
                                 [](const auto& pair) { return pair.second.is_table(); }))
      return;
    allow_only(entry, {"to", "unit", "usual_unit", "id", "scope", "weight", "plus", "summed",
                       "only", "except", "needs"});
    if (!entry.contains("to")) fail(node, "'to' is missing; to = [] unmaps a name");
    const Mapping mapping{
        in_any_case ? lower_case(from) : from,
        texts(entry.get("to")),
        value<std::string>(entry, "unit", value<std::string>(entry, "usual_unit", "")),
        entry.contains("unit"),
        texts(entry.get("id")),
        scope(entry),
        value<double>(entry, "weight", 1),
        texts(entry.get("plus")),
        value<bool>(entry, "summed", false),
        patterns(entry.get("only")),
        patterns(entry.get("except")),
        patterns(entry.get("needs"))};
    if (const auto added = catalogue_.add_mapping(format, mapping); !added)
      fail(node, added.error().message);
  }

  Catalogue& catalogue_;
  std::map<std::string, std::string, std::less<>> earlier_counters_;  // Not of this file.
  std::set<std::string> metrics_read_;
};

bool Catalogue::is_section(std::string_view key) {
  return key == "metric" || key == "mapping" || key == "events" || key == "counters" ||
         key == "gauges";
}

void Catalogue::extend(std::string_view toml_text, const std::string& file) {
  CatalogueReader(*this, file).read(toml_text);
}

}  // namespace jobwarden
