#include "model/samples/node_types.hpp"

#include <cmath>

#include "base/core/host_list.hpp"
#include "model/samples/toml_reader.hpp"

namespace jobwarden {
namespace {

class NodeTypeReader : TomlReader {
 public:
  NodeTypeReader(NodeTypes& types, const std::string& file) : TomlReader(file), types_(types) {}

  void read(std::string_view toml_text) {
    const toml::table document = parse(toml_text);
    const toml::node* section = document.get("node_type");
    if (section == nullptr) return;
    for (const auto& [name, entry] : table(*section)) read_type(std::string(name), table(entry));
  }

 private:
  const toml::table& table(const toml::node& node) const {
    if (!node.is_table()) fail(node, "expected a table, such as [node_type.a100]");
    return *node.as_table();
  }

  double number(const toml::node& node, double least) const {
    const double value = node.is_number() ? node.value_or(0.0) : std::nan("");
    if (std::isnan(value) || value < least || value > kLongestSeconds)
      fail(node, least > 0 ? "expected a number above 0" : "expected a number, 0 or above");
    return value;
  }

  void read_type(const std::string& name, const toml::table& entry) {
    if (name == NodeTypes::kMixed) fail(entry, "'mixed' is kept for jobs on several types of node");
    if (!entry.contains("nodes") && !types_.by_name.contains(name))
      fail(entry,
           fmt::format("the node type {} needs its nodes, such as \"n[01-16]\"", excerpt(name)));
    NodeType& type = types_.by_name[name];
    for (const auto& [key, node] : entry) {
      position_of(key, node, {"nodes", "cpus", "base_power_w", "peak_gflops", "peak_memory_gb_s"});
      if (key == "nodes") read_nodes(name, node);
      if (key == "cpus" && !node.is_integer()) fail(node, "expected a whole number");
      if (key == "cpus") type.cpus = static_cast<int>(number(node, 1));
      if (key == "base_power_w") type.base_power_w = number(node, 0);
      if (key == "peak_gflops") type.peaks.gflops = number(node, 1e-9);
      if (key == "peak_memory_gb_s") type.peaks.memory_gb_s = number(node, 1e-9);
    }
  }

  void read_nodes(const std::string& type, const toml::node& node) {
    if (const auto* lists = node.as_array()) {
      for (const toml::node& list : *lists) add_nodes(type, list);
    } else {
      add_nodes(type, node);
    }
  }

  void add_nodes(const std::string& type, const toml::node& list) {
    if (!list.is_string()) fail(list, "expected a host list, such as \"n[01-16]\"");
    const auto hosts = expand_host_list(list.as_string()->get());
    if (!hosts) fail(list, hosts.error().message);
    for (const std::string& host : *hosts) {
      const std::string& known = types_.name_by_node.try_emplace(host, type).first->second;
      if (known != type)
        fail(list, fmt::format("{} is of the type {} too", excerpt(host), excerpt(known)));
    }
  }

  NodeTypes& types_;
};

}  // namespace

void NodeTypes::extend(std::string_view toml_text, const std::string& file) {
  NodeTypeReader(*this, file).read(toml_text);
}

std::optional<std::string> NodeTypes::name_of(const std::vector<std::string>& nodes) const {
  std::optional<std::string> common;
  for (const std::string& node : nodes) {
    auto found = name_by_node.find(node);
    // A collector may give a node's domain, which a scheduler's lists leave out.
    if (found == name_by_node.end()) found = name_by_node.find(node.substr(0, node.find('.')));
    const auto name = found == name_by_node.end() ? std::nullopt : std::optional(found->second);
    if (&node != nodes.data() && name != common) return kMixed;
    common = name;
  }
  return common;
}

NodeType NodeTypes::type_of(const std::vector<std::string>& nodes) const {
  const auto name = name_of(nodes);
  return name && name != kMixed ? by_name.at(*name) : NodeType();
}

}  // namespace jobwarden
