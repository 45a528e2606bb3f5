#pragma once

#include <map>
#include <set>

#include "model/spool/spool_format.hpp"

namespace jobwarden {

/// Learns from the records of one run's spool which cards its figures are of.
class HeldGpus {
 public:
  void look_at(const SpoolRecord& record) {
    if (const auto* seen = std::get_if<JobGpus>(&record))
      ids_.insert(seen->ids.begin(), seen->ids.end());
    if (const auto* task = std::get_if<TaskResources>(&record))
      uuid_of_.insert(task->gpus.begin(), task->gpus.end());
  }

  void add_to(std::vector<std::string>& uuids) const {
    for (const auto& [id, uuid] : uuid_of_) {
      if (!uuid.empty() && (ids_.empty() || ids_.contains(id)) &&
          std::ranges::count(uuids, uuid) == 0)
        uuids.push_back(uuid);
    }
  }

 private:
  std::set<std::string> ids_;  // Empty if the job was seen on none, and so has all.
  std::map<std::string, std::string> uuid_of_;
};

}  // namespace jobwarden
