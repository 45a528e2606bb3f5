#include "node/sources/event_tables.hpp"

#include <toml++/toml.h>

#include <algorithm>

namespace jobwarden {
namespace {

using Entry = toml::node_view<const toml::node>;

bool matches(Entry table, const Topology& topology) {
  if (table["vendor"].value_or(topology.vendor) != topology.vendor ||
      table["family"].value_or(topology.family) != topology.family) {
    return false;
  }
  const auto* models = table["models"].as_array();
  return models == nullptr ||
         std::any_of(models->begin(), models->end(), [&](const toml::node& node) {
           const Entry range(node);
           return range[0].value_or(0) <= topology.model && topology.model <= range[1].value_or(0);
         });
}

}  // namespace

EventTable event_table_for(const Topology& topology) {
  const toml::table document = toml::parse(std::string_view(
#include "node/sources/event_tables.toml.inc"
      ));
  std::map<std::string, std::map<std::string, CounterEvents>> read;
  for (const toml::node& node : *document["table"].as_array()) {
    const Entry table(node);
    const std::string name = table["name"].value_or("");
    auto& counters = read[name] = read[table["like"].value_or("")];
    for (const auto& [key, value] : *table["counters"].as_table()) {
      const Entry entry(value);
      CounterEvents counter{std::string(key), {}, entry["group"].value_or("")};
      for (const toml::node& event : *entry["events"].as_array()) {
        counter.events.push_back(or_throw(EventSpec::parse(event.value_or(std::string_view()))));
      }
      counters[std::string(key)] = counter;
    }
    if (!matches(table, topology)) continue;
    EventTable found{name};
    for (const auto& [key, counter] : counters) found.counters.push_back(counter);
    return found;
  }
  return {};
}

}  // namespace jobwarden
