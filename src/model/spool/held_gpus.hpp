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
      seen_on_.insert(seen->ids.begin(), seen->ids.end());
    if (const auto* round = std::get_if<Round>(&record)) note_read_cards(*round);
    if (const auto* task = std::get_if<TaskResources>(&record))
      uuid_of_.insert(task->gpus.begin(), task->gpus.end());
  }

  void add_to(std::vector<std::string>& uuids) const {
    const auto& held = seen_on_.empty() ? read_ : seen_on_;
    for (const auto& [id, uuid] : uuid_of_) {
      if (!uuid.empty() && held.contains(id) && std::ranges::count(uuids, uuid) == 0)
        uuids.push_back(uuid);
    }
  }

 private:
  void note_read_cards(const Round& round) {
    for (const auto& column : round.gauges) {
      if (!column.name.starts_with("gpu_")) continue;
      for (const auto& [id, value] : column.values) read_.insert(id);
    }
  }

  std::set<std::string> seen_on_;  // Those on which the job's processes showed up.
  std::set<std::string> read_;     // Those that it was given, and perhaps others until then.
  std::map<std::string, std::string> uuid_of_;
};

}  // namespace jobwarden
