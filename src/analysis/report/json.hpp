#pragma once

#include <span>
#include <string>

#include "analysis/report/comparison.hpp"
#include "base/os/files.hpp"
#include "model/job/health.hpp"
#include "model/job/job_totals.hpp"
#include "model/job/node_standing.hpp"
#include "model/job/run_status.hpp"

namespace jobwarden {

/// Who may read a file with these: a job's command can hold secrets.
Readers readers_of(std::span<const JobReport> reports);

/// The user's JSON, schema 1.
std::string to_json(const JobReport& report, std::span<const JobReport> other_runs = {});

/// An array of the same.
std::string to_json(std::span<const JobReport> reports);

/// The text of that array, in parts.
class JsonList {
 public:
  std::string add(std::span<const JobReport> reports);
  std::string end() const { return begun_ ? "\n]\n" : "[]\n"; }

 private:
  bool begun_ = false;
};

std::string to_json(const Usage& usage);
std::string to_json(const NodeRanking& ranking);
std::string to_json(const Health& health);
std::string error_json(std::string_view message);
std::string to_json(const Comparison& comparison);
std::string to_json(std::span<const WatchedJob> jobs);

/// For --notify's command. `finding` may be null.
std::string notification_json(std::string_view event, const std::string& text,
                              const JobReport& report, const Finding* finding);

}  // namespace jobwarden
