#include "model/spool/kept_figures.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "model/spool/plot_encoding.hpp"
#include "model/spool/spool_expiry.hpp"
#include "model/spool/spool_format.hpp"
#include "model/spool/spool_names.hpp"

namespace jobwarden {

FiguresFile::FiguresFile(const Path& spool) {
  // A step is reported from files alone, so aggregating them again gives the same.
  if (spool.parent_path().extension() == kStepExtension) return;
  // Most of a report is its plots, whose size is bounded.
  constexpr off_t kRoom = 131'072;
  file_ = Descriptor(::open(figures_of(spool).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  ::posix_fallocate(file_.get(), 0, kRoom);
}

void FiguresFile::write(const JobReport& report) const {
  if (write_all(file_.get(), encode(RunFigures{report, encode_plots(report.plots)})))
    ::fdatasync(file_.get());
}

namespace {

std::optional<JobReport> figures_in(std::string_view bytes, Job job) {
  auto found = decode_all<RunFigures>(bytes);
  if (found.empty()) return std::nullopt;
  JobReport& report = found.front().report;
  report.plots = decode_plots(found.front().plots).value_or(Plots());
  job.span = report.job.span;
  job.state = report.job.state;
  job.exit_code = report.job.exit_code;
  job.fate = report.job.fate;
  job.request = report.job.request;
  report.job = std::move(job);
  return std::move(report);
}

}  // namespace

std::optional<JobReport> kept_figures(const Path& spool, Job job) {
  return figures_in(read_file(figures_of(spool)).value_or(""), std::move(job));
}

std::string encode_report(const JobReport& report) {
  return encode(RunHeader{report.job}) + encode(RunFigures{report, encode_plots(report.plots)});
}

std::optional<JobReport> decode_report(std::string_view bytes) {
  const auto headers = decode_all<RunHeader>(bytes);
  return headers.empty() ? std::nullopt : figures_in(bytes, headers.front().job);
}

Path figures_of(Path spool) { return spool.replace_extension(".figures"); }

}  // namespace jobwarden
