#include "app/run/run_stretch.hpp"

#include "app/run/step_folder.hpp"
#include "app/run/step_report.hpp"
#include "model/spool/spool_names.hpp"
#include "model/spool/spool_replay.hpp"

namespace jobwarden {

std::optional<JobReport> stretch_of_run(const Path& spool_folder, Job job, Span stretch,
                                        const AggregateOptions& options) {
  if (!job.run) return std::nullopt;
  for (const Path& path : entries_of(spool_folder)) {
    if (path.extension() == kStepExtension && run_named_after(path) == job.run)
      return aggregate_step(path, options, stretch).figures;
    if (!path.native().ends_with("-" + *job.run + kSpoolExtension)) continue;
    const auto bytes = read_file(path);
    if (!bytes) return std::nullopt;
    job.span = stretch;
    return aggregate(replay_spool(*bytes).samples, job, options).figures;
  }
  return std::nullopt;
}

}  // namespace jobwarden
