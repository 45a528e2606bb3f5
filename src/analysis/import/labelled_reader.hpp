#pragma once

#include "analysis/import/labelled_routes.hpp"
#include "analysis/import/packed_readings.hpp"

namespace jobwarden {

/// Reads the formats of labelled lines, all their files as one. Which scope of a metric to keep,
/// and which readings are one round, is known only after the last. Errors throw Failure.
class LabelledReader {
 public:
  /// `unnamed_node` is for the lines that name none.
  LabelledReader(Import& import, std::string unnamed_node);
  LabelledReader(const LabelledReader&) = delete;
  LabelledReader& operator=(const LabelledReader&) = delete;
  ~LabelledReader();

  void read(Input& input, std::unique_ptr<LabelledFormat> format);
  /// For a file that is not made of lines.
  void add(const LabelledKind& kind, const LabelledLine& line, const std::string& file);
  /// After the last file. Returns the nodes that the lines name.
  std::vector<std::string> close();
  /// Adds the readings to the import, whose `unnamed_nodes` are known by now.
  void finish();

 private:
  struct Shared;
  class Lines;

  std::unique_ptr<Shared> shared_;
  std::unique_ptr<Lines> own_lines_;
};

}  // namespace jobwarden
