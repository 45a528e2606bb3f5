#include "cluster/publish/published_files.hpp"

#include <algorithm>

#include "analysis/report/html.hpp"
#include "analysis/report/json.hpp"
#include "analysis/report/text.hpp"
#include "base/core/text.hpp"
#include "model/spool/kept_figures.hpp"

namespace jobwarden {
namespace {

/// A file's stem without the start, and the start.
std::pair<std::string, std::int64_t> id_and_start(const std::string& stem) {
  const auto dash = stem.rfind('-');
  return {stem.substr(0, dash), parse_number<std::int64_t>(stem.substr(dash + 1)).value_or(0)};
}

std::vector<Path> chosen_records(const Path& folder, const PublishedChoice& choice) {
  std::vector<Path> files =
      files_ending(folder, fmt::format(".{}", file_format_name(FileFormat::record)));
  if (choice.id) {
    const std::string wanted = id_and_start(file_stem({.id = *choice.id})).first;
    const auto is_another = [&](const Path& file) {
      return id_and_start(file.stem()).first != wanted;
    };
    if (!std::ranges::all_of(files, is_another)) std::erase_if(files, is_another);
  }
  if (choice.newest && std::ssize(files) > *choice.newest) {
    std::ranges::partial_sort(files, files.begin() + *choice.newest, std::greater{},
                              [](const Path& file) { return id_and_start(file.stem()).second; });
    files.resize(*choice.newest);
  }
  return files;
}

}  // namespace

std::string published_text(const JobReport& report, FileFormat format, const Catalogue& catalogue,
                           const TimeZone& zone) {
  if (format == FileFormat::json) return to_json(report);
  if (format == FileFormat::txt) return to_text(report, {zone});
  return format == FileFormat::html ? to_html(report, catalogue, zone) : encode_report(report);
}

std::vector<JobReport> read_published(const Path& user_folder, const PublishedChoice& choice,
                                      const Log& remark) {
  std::vector<JobReport> reports;
  for (const Path& file : chosen_records(user_folder, choice)) {
    try {
      auto report = decode_report(or_throw(read_file(file)));
      if (!report) throw Failure("it is damaged");
      reports.push_back(*std::move(report));
    } catch (const Failure& failure) {
      remark(fmt::format("{} is left out: {}", file.string(), failure.what()));
    }
  }
  return reports;
}

}  // namespace jobwarden
