#pragma once

#include <vector>

#include "analysis/import/memory_need.hpp"
#include "base/calendar/time_zone.hpp"
#include "base/os/files.hpp"
#include "model/samples/catalogue.hpp"
#include "model/samples/sample_set.hpp"

namespace jobwarden {

/// The folders of ClusterCockpit jobs (meta.json and data.json[.gz]) at or below `folder`.
std::vector<Path> find_job_archives(const Path& folder);

/// Throws Failure, naming the file and the field.
Recording read_job_archive(const Path& folder, const Catalogue& catalogue, const TimeZone& zone,
                           const Resources& resources);

}  // namespace jobwarden
