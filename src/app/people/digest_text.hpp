#pragma once

#include <span>

#include "base/calendar/time_zone.hpp"
#include "base/os/files.hpp"
#include "cluster/publish/mail.hpp"
#include "model/job/finding.hpp"
#include "storage/store/mailed_jobs.hpp"

namespace jobwarden {

/// What a digest says of one job.
struct DigestEntry {
  MailedJob job;
  std::optional<std::string> name;
  JobState state = JobState::unknown;
  std::optional<double> gpu_hours;
  std::vector<Finding> findings;
};

/// Nothing if no job is known to have had a GPU.
std::optional<double> gpu_hours_of(std::span<const DigestEntry> entries);

/// A subject and a body, with fields such as {user}.
class DigestTemplate {
 public:
  /// The built-in one.
  DigestTemplate();

  /// Throws Failure, which names the line that is wrong.
  static DigestTemplate read(const Path& file);

  /// The entries are one user's, the most important first. The mail has no address yet.
  Mail filled(std::span<const DigestEntry> entries, const TimeZone& zone) const;

 private:
  std::string subject_;
  std::string body_;
};

}  // namespace jobwarden
