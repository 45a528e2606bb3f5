#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/samples/sample_set.hpp"

namespace jobwarden {

/// Finds the node of a file that names none.
class UnnamedNodes {
 public:
  UnnamedNodes() = default;
  /// `named` are the nodes that the options, or else the other files, name.
  explicit UnnamedNodes(std::vector<std::string> named) : named_(std::move(named)) {}

  /// The only named node, or the one that the file's path mentions. Nothing if none is named.
  /// Throws Failure if it could be any of several.
  std::optional<std::string> named_node_of(const std::string& file) const;

  /// Where none is named, nodes are counted from 0, and each is called after its first file.
  std::string numbered(std::size_t number, const std::string& file);

  /// A single node need not be told apart by its file, and is called "unknown".
  void rename_if_single(SampleSet& samples) const;

 private:
  std::vector<std::string> named_;
  std::vector<std::string> numbered_;
};

}  // namespace jobwarden
