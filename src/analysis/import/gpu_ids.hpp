#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

namespace jobwarden {

/// Whether the text names one card in the world, unlike "[N/A]" or a UUID of zeros.
bool is_unique_id(std::string_view uuid);

/// Gives each card one id in all of a job's files. A UUID says which card it is; its index, which
/// changes when a card fails or a container hides some, only gives the id its wording.
class GpuIds {
 public:
  /// `label` is the card's index, or what else the file calls it. `uuid` may be empty.
  std::string id_for(const std::string& node, const std::string& uuid, const std::string& label);

  std::optional<std::string> node_of(const std::string& uuid) const;

  /// The job has moved on to other cards, which continue the series of these.
  void vacate(const std::string& node) { taken_.erase(node); }

 private:
  std::map<std::string, std::map<std::string, std::string>> ids_;  // By UUID, then by node.
  std::map<std::string, std::set<std::string>> taken_;             // By node.
};

}  // namespace jobwarden
