#include "cluster/agent/job_notes.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os/descriptor.hpp"
#include "cluster/scheduler/cgroup_names.hpp"
#include "model/spool/spool_format.hpp"

namespace jobwarden {
namespace {

/// A job's cgroup is made only after all its prologs have ended.
constexpr auto kLongestProlog = std::chrono::hours(1);
constexpr std::size_t kLargestNote = 1U << 20U;

Path notes_folder(const HostSpool& spool) { return spool.folder() / "running"; }

}  // namespace

void ask_for_job_notes(const HostSpool& spool) {
  or_throw(make_folder(spool.folder()));
  ::mkdir(notes_folder(spool).c_str(), 0700);
}

void decline_job_notes(const HostSpool& spool) {
  for (const Path& file : files_ending(notes_folder(spool), ".note")) ::unlink(file.c_str());
  ::rmdir(notes_folder(spool).c_str());
}

void leave_job_note(const HostSpool& spool, const JobNotice& notice) {
  const Path path = notes_folder(spool) / (new_spool_file_name() + ".note");
  const Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  // One that is read too early fails its checksum, and is read again.
  if (file) std::ignore = write_all(file.get(), encode(notice));
}

ByName<JobNotice> take_job_notes(const HostSpool& spool, const std::set<std::string>& cgroups) {
  ByName<JobNotice> notes;
  // Oldest first, so that the note of a requeued job's latest attempt counts.
  for (const Path& file : files_ending(notes_folder(spool), ".note")) {
    bool is_running = false;
    for (const JobNotice& note : decode_all<JobNotice>(read_start_of_file(file, kLargestNote))) {
      for (const std::string& cgroup : cgroup_names(note)) {
        if (!cgroups.contains(cgroup)) continue;
        notes[cgroup] = note;
        is_running = true;
      }
    }
    std::error_code gone;
    const auto written = std::filesystem::last_write_time(file, gone);
    if (!is_running && !gone && written + kLongestProlog < std::chrono::file_clock::now())
      ::unlink(file.c_str());
  }
  return notes;
}

}  // namespace jobwarden
