#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/import/gpu_ids.hpp"
#include "analysis/import/memory_need.hpp"
#include "analysis/import/shelf.hpp"
#include "analysis/import/undated.hpp"
#include "analysis/import/unnamed_nodes.hpp"
#include "analysis/input/text_pieces.hpp"
#include "analysis/input/time_check.hpp"
#include "base/calendar/time_zone.hpp"
#include "model/samples/catalogue.hpp"
#include "model/samples/sample_set.hpp"

namespace jobwarden {

/// Where a name of somebody else's format goes.
struct Target {
  std::string name;
  std::string unit;  ///< After `factor`.
  double factor = 1;
  bool is_counter = false;
  std::optional<Mapping> mapping;  ///< Nothing if it keeps its own name.
  std::optional<Scope> scope;      ///< The one that we would like it in.
};

/// One job's samples, while files are read into them.
class Import {
 public:
  Import(const Catalogue& given, TimeZone local, const Resources& allowed = {})
      : catalogue(given), zone(std::move(local)), resources(allowed), pieces{allowed.threads} {}

  /// By the format's mappings, else under `own_name`. `unit` is the file's, or empty.
  Target target_for(const std::string& format, const std::string& from, const std::string& own_name,
                    std::string unit);

  bool has_mapped(const std::string& from, const std::string& to) const {
    return mapped_.contains({from, to});
  }

  /// For a step that cannot do with less. Throws Failure if a firm cap does not allow it.
  void require_memory(std::size_t bytes) const;

  /// Says each thing once, and only so many things.
  void warn(const std::string& text);

  const Catalogue& catalogue;
  TimeZone zone;  ///< Of times that name none.
  Resources resources;
  PieceOptions pieces;
  std::shared_ptr<Shelf> shelf = std::make_shared<Shelf>(resources.memory_cap / kCapOverShelf);
  SampleSet samples;
  UnnamedNodes unnamed_nodes;
  GpuIds gpu_ids;
  std::vector<Undated> undated;
  ByName<NodeSamples> untimed;  ///< Readings in the order of their rows, whose times mean nothing.
  TimeCheck times;

 private:
  std::set<std::string> warned_;
  std::set<std::pair<std::string, std::string>> mapped_;
};

/// By the names that ClusterCockpit's formats use.
std::optional<Scope> foreign_scope(std::string_view name);

/// Whether `one` is the better to keep of two scopes in which a file has a metric: ours, else the
/// finer.
bool is_better_scope(Scope one, Scope other, std::optional<Scope> ours);

}  // namespace jobwarden
