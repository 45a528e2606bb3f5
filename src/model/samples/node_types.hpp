#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/job/plots.hpp"

namespace jobwarden {

/// What a site says of a kind of node.
struct NodeType {
  std::optional<int> cpus;
  std::optional<double> base_power_w;
  Peaks peaks;
};

/// The config files' [node_type.NAME] sections.
struct NodeTypes {
  /// What a job's nodes are called if they are not all of one type.
  static constexpr const char* kMixed = "mixed";

  std::map<std::string, NodeType> by_name;
  std::map<std::string, std::string, std::less<>> name_by_node;

  /// For a known type, only the keys given change. Throws Failure, with the line.
  void extend(std::string_view toml_text, const std::string& file);
  static bool is_section(std::string_view key) { return key == "node_type"; }

  /// Nothing if none of them has a type.
  std::optional<std::string> name_of(const std::vector<std::string>& nodes) const;
  /// One that says nothing, unless they are all of one type.
  NodeType type_of(const std::vector<std::string>& nodes) const;
};

}  // namespace jobwarden
