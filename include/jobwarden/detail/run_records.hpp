#pragma once

// The records that say which training a checkpoint belongs to, and what `auto` may continue.

#include <map>
#include <set>

#include "checkpoint_folder.hpp"

namespace jobwarden::checkpoint_detail {

/// One training of one run. Empty text stands for nothing.
struct RunRecord {
  std::string slurm_job{};
  std::string resumed_from{};
  std::string continues_run{};
  std::string arguments{};
  std::string recipe{};
  std::string place{};
  std::string left{};  ///< The program has gone on past it.
  std::string slurm_task{};

  bool operator==(const RunRecord&) const = default;
};
using RunRecords = std::map<std::string, RunRecord>;

inline RunRecord read_record(const fs::path& folder, const std::string& run) {
  std::map<std::string, std::string> values;
  std::ifstream file(folder / (".run-" + run));
  for (std::string key; std::getline(file, key, '=');) std::getline(file, values[key]);
  return {values["slurm_job"], values["resumed_from"], values["continues_run"],
          values["arguments"], values["recipe"],       values["place"],
          values["left"],      values["slurm_task"]};
}

inline void write_record(const fs::path& folder, const std::string& run, const RunRecord& record) {
  if (record == read_record(folder, run)) return;
  write_text(folder / (".run-" + run),
             "slurm_job=" + record.slurm_job + "\nresumed_from=" + record.resumed_from +
                 "\ncontinues_run=" + record.continues_run + "\narguments=" + record.arguments +
                 "\nrecipe=" + record.recipe + "\nplace=" + record.place + "\nleft=" + record.left +
                 "\nslurm_task=" + record.slurm_task + "\n");
}

inline RunRecords read_records(const fs::path& folder) {
  RunRecords records;
  for (const fs::path& entry : entries_in(folder)) {
    const std::string name = entry.filename().string();
    if (name.starts_with(".run-")) records[name.substr(5)] = read_record(folder, name.substr(5));
    if (const auto checkpoint = as_checkpoint(entry)) records.try_emplace(checkpoint->run);
  }
  return records;
}

/// The newest checkpoint of each chosen run that no other of them has continued.
inline std::set<fs::path> left_by(const fs::path& folder, const RunRecords& chosen) {
  std::map<std::string, fs::path> newest;
  std::set<fs::path> found;
  std::set<std::string> continued;
  for (const auto& [run, record] : chosen) {
    if (fs::exists(record.resumed_from)) found.insert(record.resumed_from);
    const auto saved = checkpoints_of(folder, run);
    if (saved.empty()) continue;
    newest[run] = saved.back().path;
    // Through the records, because the checkpoints of a run in between may have been deleted.
    for (std::string earlier = record.continues_run;
         !earlier.empty() && continued.insert(earlier).second;)
      earlier = read_record(folder, earlier).continues_run;
  }
  if (!newest.empty()) found.clear();
  for (const auto& [run, path] : newest) {
    if (!continued.contains(run)) found.insert(path);
  }
  return found;
}

}  // namespace jobwarden::checkpoint_detail
