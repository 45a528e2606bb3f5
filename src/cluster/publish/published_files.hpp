#pragma once

#include <functional>
#include <set>

#include "base/calendar/time_zone.hpp"
#include "base/core/log.hpp"
#include "base/os/files.hpp"
#include "model/job/job_report.hpp"
#include "model/samples/catalogue.hpp"

/// A job's files in its owner's folder: JOB-START, and an ending for each format.
namespace jobwarden {

/// A record is for `report`, `jobs` and `compare`, and is always written.
enum class FileFormat : std::uint8_t { json, txt, html, record };
inline constexpr auto file_format_name = name_values<FileFormat>("json", "txt", "html", "record");

std::string published_text(const JobReport& report, FileFormat format, const Catalogue& catalogue,
                           const TimeZone& zone);

/// Which jobs a question can be about. A folder may hold very many.
struct PublishedChoice {
  std::optional<std::string> id;       ///< If any job has this id, only those.
  std::optional<std::int64_t> newest;  ///< Only so many, by their starts.
};

/// A file that cannot be read is left out, with a remark.
std::vector<JobReport> read_published(const Path& user_folder, const PublishedChoice& choice,
                                      const Log& remark);

}  // namespace jobwarden
