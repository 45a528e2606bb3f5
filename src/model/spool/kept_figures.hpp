#pragma once

#include <optional>

#include "base/os/descriptor.hpp"
#include "base/os/files.hpp"
#include "model/job/job_report.hpp"

/// A run that cannot store its report leaves it beside its journal. Aggregating the spool again
/// would not do: what a full disk refused was only in the run's memory.
namespace jobwarden {

/// Takes its room on the disk when the run begins, as there may be none at its end. A failure costs
/// only the figures.
class FiguresFile {
 public:
  explicit FiguresFile(const Path& spool);

  void write(const JobReport& report) const;

 private:
  Descriptor file_;
};

/// The report as the run showed it, if the run left it. `job` is that of the spool's header.
std::optional<JobReport> kept_figures(const Path& spool, Job job);

Path figures_of(Path spool);

/// A report that needs no spool beside it: a header, and the figures.
std::string encode_report(const JobReport& report);
/// Nothing if it is damaged. Throws Failure if a later jobwarden wrote it.
std::optional<JobReport> decode_report(std::string_view bytes);

}  // namespace jobwarden
