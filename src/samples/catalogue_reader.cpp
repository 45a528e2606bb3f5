#include <toml++/toml.h>

#include <algorithm>

#include "core/text.hpp"
#include "core/units.hpp"
#include "samples/catalogue.hpp"
#include "samples/formula.hpp"

namespace jobwarden {

class CatalogueReader {
 public:
  CatalogueReader(Catalogue& catalogue, const std::string& file)
      : catalogue_(catalogue), file_(file) {}

  void read(const toml::table& document) {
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
  [[noreturn]] void fail(const toml::node& node, const std::string& text) const {
    throw Failure("{}:{}: {}", file_, node.source().begin.line, text);
  }

  const toml::table& table(const toml::node& node) const {
    if (!node.is_table()) fail(node, "expected a table");
    return *node.as_table();
  }

  template <class Value>
  Value value(const toml::table& entry, std::string_view key,
              std::optional<Value> otherwise) const {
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
    for (const auto& [key, node] : entry) {
      const auto nearest = keys[nearest_name(key.str(), keys)];
      if (nearest != key.str())
        fail(node, fmt::format("{} is not a key here; the nearest is {}", key.str(), nearest));
    }
  }

  std::optional<Scope> scope(const toml::table& entry) const {
    const toml::node* node = entry.get("scope");
    if (node == nullptr) return std::nullopt;
    const auto found = scope_name.parse(node->value_or(std::string_view()));
    if (!found) fail(*node, "expected the scope node, socket, cpu, gpu or job");
    return found;
  }

  /// A list of names, or a table of names and units.
  void read_inputs(const toml::node* node,
                   std::map<std::string, std::string, std::less<>>& inputs) const {
    if (node == nullptr || !node->is_table()) {
      for (const auto& name : texts(node)) inputs.emplace(name, "");
      return;
    }
    for (const auto& [name, unit] : table(*node))
      inputs[std::string(name)] = value<std::string>(table(*node), name, {});
  }

  void read_events(const toml::table& events, const std::string& group, bool per_socket = false) {
    for (const auto& [name, listed] : events) {
      CounterEvents counter{std::string(name), {}, group, per_socket};
      for (const auto& text : texts(&listed)) {
        const auto spec = EventSpec::parse(text);
        if (!spec) fail(listed, spec.error());
        counter.events.push_back(*spec);
      }
      if (counter.events.empty() || catalogue_.find(name) != nullptr)
        fail(listed, "a counter needs an event, and a name that no metric has");
      std::erase_if(catalogue_.site_counters_,
                    [&](const auto& old) { return old.counter == counter.counter; });
      catalogue_.counters_.emplace(name, "");
      catalogue_.site_counters_.push_back(std::move(counter));
    }
  }

  void check_formula(const std::string& text, const toml::node& where) const {
    std::vector<std::string> inputs;
    try {
      inputs = Formula(text, 0).inputs();
    } catch (const Failure& failure) {
      fail(where, failure.what());
    }
    if (inputs.empty()) fail(where, fmt::format("the formula '{}' has no input", text));
    for (const auto& input : inputs) {
      if (!catalogue_.is_input(input))
        fail(where,
             fmt::format("'{}' in the formula '{}' is neither a counter nor a gauge", input, text));
      if (catalogue_.is_counter(input) != catalogue_.is_counter(inputs.front())) {
        fail(where, fmt::format("the formula '{}' mixes counters and gauges", text));
      }
    }
  }

  void read_metric(const toml::table& entry) {
    allow_only(entry, {"name", "description", "scope", "formula", "events", "unit", "json_unit",
                       "core", "additive", "needs_whole_node", "min_seconds"});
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
                  .min_seconds = value<double>(entry, "min_seconds", 0)};
    if (const toml::node* events = entry.get("events"))
      read_events(table(*events), metric.name, metric.scope == Scope::socket);
    for (const auto& formula : metric.formulas) check_formula(formula, *entry.get("formula"));
    if (catalogue_.is_input(metric.name))
      fail(entry, fmt::format("'{}' is already a counter or a gauge", metric.name));
    if (!unit_factor(unit, metric.json_unit))
      fail(entry, fmt::format("{} is not a multiple of {}", metric.json_unit, unit));
    auto& metrics = catalogue_.metrics_;
    const auto old = std::ranges::find(metrics, metric.name, &Metric::name);
    metric.core = metric.core || (old != metrics.end() && old->core);
    (old == metrics.end() ? metrics.emplace_back() : *old) = std::move(metric);
  }

  void read_mappings(const std::string& format, const toml::node& entries) {
    const auto listed = catalogue_.mappings_.find(format);
    if (listed == catalogue_.mappings_.end())
      fail(entries, "expected the format job_archive, line_protocol, likwid or nvidia_smi");
    for (const auto& [from, node] : table(entries)) {
      const toml::table& entry = table(node);
      allow_only(entry, {"to", "unit", "usual_unit", "id", "scope", "weight"});
      const Mapping mapping{
          std::string(from),
          texts(entry.get("to")),
          value<std::string>(entry, "unit", value<std::string>(entry, "usual_unit", "")),
          entry.contains("unit"),
          texts(entry.get("id")),
          scope(entry),
          value<double>(entry, "weight", 1)};
      for (const auto& name : mapping.to) {
        if (!catalogue_.knows(name))
          fail(node, fmt::format("'{}' is no metric, counter or gauge", name));
      }
      std::erase_if(listed->second, [&](const Mapping& old) { return old.from == mapping.from; });
      listed->second.insert(listed->second.begin(), mapping);
    }
  }

  Catalogue& catalogue_;
  const std::string& file_;
};

bool Catalogue::is_section(std::string_view key) {
  return key == "metric" || key == "mapping" || key == "events" || key == "counters" ||
         key == "gauges";
}

void Catalogue::extend(std::string_view toml_text, const std::string& file) {
  try {
    CatalogueReader(*this, file).read(toml::parse(toml_text));
  } catch (const toml::parse_error& error) {
    throw Failure("{}:{}: {}", file, error.source().begin.line, error.description());
  }
}

}  // namespace jobwarden
