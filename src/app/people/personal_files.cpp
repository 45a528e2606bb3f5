#include "app/people/personal_files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "base/core/text.hpp"
#include "base/os/descriptor.hpp"
#include "cluster/publish/published_files.hpp"
#include "cluster/publish/user_folder.hpp"
#include "model/spool/kept_figures.hpp"
#include "model/spool/run_journal.hpp"
#include "model/spool/spool_expiry.hpp"
#include "model/spool/spool_format.hpp"
#include "model/spool/spool_names.hpp"

namespace jobwarden {
namespace {

/// JOB-START.ENDING, or a draft of it. The folder may be one in which its owner has other work.
bool is_published_name(Path name) {
  if (name.extension() == ".draft") name = name.stem();
  const std::string stem = name.stem();
  const auto parts = split(stem, '-');
  constexpr std::size_t kLeastDigits = 12;  // Of milliseconds since 1973.
  return name.has_extension() && file_format_name.parse(name.extension().native().substr(1)) &&
         parts.size() > 1 && parts.back().size() >= kLeastDigits &&
         parse_number<std::uint64_t>(parts.back());
}

bool is_spool_of(const Path& spool, const std::string& name) {
  constexpr std::size_t kMoreThanAHeader = 4U << 20U;
  const auto headers = decode_all<RunHeader>(read_start_of_file(spool, kMoreThanAHeader));
  if (headers.empty() || headers.front().job.user != name) return false;
  if (is_held(spool)) {
    throw Failure(ErrorKind::refused, "job {} of {} is still running; try again once it has ended",
                  excerpt(headers.front().job.id), excerpt(name));
  }
  return true;
}

std::vector<Path> raw_files_of(const Path& folder, const std::string& name) {
  const auto is_theirs = [&](const Path& spool) { return is_spool_of(spool, name); };
  std::vector<Path> paths;
  for (const Path& path : entries_of(folder)) {
    if (path.extension() == kStepExtension &&
        std::ranges::count_if(files_ending(path, kSpoolExtension), is_theirs) > 0)
      paths.push_back(path);
    // The spool is last, since only it says whose the others are.
    if (path.extension() == kSpoolExtension && is_theirs(path)) {
      paths.insert(paths.end(), {journal_of(path), figures_of(path),
                                 Path(path).replace_extension(kLiveExtension), path});
    }
  }
  return paths;
}

std::size_t remove_from_folder(const Path& path, const Log& say) {
  // Its owner can put a link in its place, so the files go by descriptor.
  const Descriptor folder(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  if (!folder && errno == ENOENT) return 0;
  if (!folder && (errno == ELOOP || errno == ENOTDIR))
    throw Failure("{} is a link or a file, not a folder", path.string());
  if (!folder) throw Failure("cannot open {}: {}", path.string(), error_text());
  std::size_t removed = 0;
  for (const Path& entry : entries_of(path)) {
    if (!is_published_name(entry.filename())) continue;
    if (::unlinkat(folder.get(), entry.filename().c_str(), 0) == 0) {
      ++removed;
    } else if (errno != EISDIR) {
      throw Failure("cannot remove {}: {}", entry.string(), error_text());
    }
  }
  if (::rmdir(path.c_str()) != 0) {
    say(fmt::format("{} stays: {}", path.string(),
                    errno == ENOTEMPTY ? "it has files that are not jobwarden's" : error_text()));
  }
  return removed;
}

}  // namespace

std::size_t remove_published_files(const Path& publish_dir, const std::string& name,
                                   const Log& say) {
  if (!is_plain_name(name)) return 0;
  return remove_from_folder(publish_dir / folder_name(name, FolderOf::reports), say) +
         remove_from_folder(publish_dir / folder_name(name, FolderOf::records), say);
}

std::size_t remove_run_files(const StoreLocation& location, const std::string& name) {
  std::vector<Path> paths = raw_files_of(location.spool_folder(), name);
  const auto store = location.open();
  store->report_pages(store->search({.user = name}), Detail::without_plots,
                      [&](std::vector<JobReport> page) {
                        for (JobReport& report : page) {
                          Job& job = report.job;
                          const Path json = location.json(job);
                          // Before runs had names, the file had none.
                          paths.push_back(json.parent_path() / (file_stem(job) + ".json"));
                          paths.push_back(json);
                          job.id = job.part_of.value_or(job.id);
                          paths.push_back(location.json(job));
                        }
                      });
  std::size_t removed = 0;
  for (const Path& path : paths) {
    std::error_code error;
    const auto count = std::filesystem::remove_all(path, error);
    if (error) throw Failure("cannot remove {}: {}", path.string(), error.message());
    removed += count;
  }
  return removed;
}

}  // namespace jobwarden
