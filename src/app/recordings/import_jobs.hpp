#pragma once

#include "app/recordings/recorded_jobs.hpp"

namespace jobwarden {

/// As aggregate_recordings(), and each report is cut to fit the record in `known` that it is for.
/// `remark` is told if one has the id of a record that it does not fit.
Reports aggregate_for_import(RecordingRequest request, Store& known, Saving how,
                             const std::function<void(const std::string&)>& remark);

}  // namespace jobwarden
