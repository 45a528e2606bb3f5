#include "model/samples/node_names.hpp"

#include <vector>

namespace jobwarden {
namespace {

std::vector<std::string> names_with_domain(const SampleSet& samples,
                                           const std::string& short_name) {
  const std::string prefix = short_name + ".";
  std::vector<std::string> found;
  for (auto at = samples.nodes.lower_bound(prefix);
       at != samples.nodes.end() && at->first.starts_with(prefix); ++at) {
    found.push_back(at->first);
  }
  return found;
}

}  // namespace

void merge_node_aliases(SampleSet& samples) {
  for (auto& [name, node] : samples.nodes) {
    const auto aliases = names_with_domain(samples, name);
    if (aliases.size() != 1) continue;
    auto alias = samples.nodes.extract(aliases.front());
    append_tracks(node, std::move(alias.mapped()));
  }
}

std::optional<std::string> find_node(const SampleSet& samples, const std::string& name) {
  if (samples.nodes.contains(name)) return name;
  if (const auto aliases = names_with_domain(samples, name); aliases.size() == 1)
    return aliases.front();
  const std::string short_name = name.substr(0, name.find('.'));
  return samples.nodes.contains(short_name) ? std::optional(short_name) : std::nullopt;
}

}  // namespace jobwarden
