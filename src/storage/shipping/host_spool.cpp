#include "storage/shipping/host_spool.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <random>

#include "base/core/text.hpp"
#include "base/os/clock.hpp"
#include "base/os/descriptor.hpp"
#include "model/spool/spool_format.hpp"
#include "storage/store/store_location.hpp"

namespace jobwarden {

HostSpool::HostSpool(const std::optional<std::string>& option)
    : folder_(option.value_or("/var/spool/jobwarden")) {
  if (option || ::geteuid() == 0 || ::access(folder_.c_str(), F_OK) == 0) return;
  if (const auto state = state_folder()) folder_ = *state / "spool";
}

HostSpool HostSpool::for_writing(const std::optional<std::string>& option) {
  HostSpool spool(option);
  // If this fails, so does the first write, which says why.
  if (spool.folder_.parent_path() == state_folder().value_or(Path()))
    std::ignore = make_private_folder(spool.folder_);
  return spool;
}

Result<void> HostSpool::leave(const JobNotice& notice) const {
  if (auto made = make_folder(folder_); !made) return made;
  // Whoever can write here can invent jobs.
  ::mkdir(notices().c_str(), 0700);
  const std::string path = notices() / new_spool_file_name();
  const Descriptor file(
      ::open((path + ".draft").c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644));
  if (!file || !write_all(file.get(), encode(notice)) ||
      ::rename((path + ".draft").c_str(), (path + ".notice").c_str()) != 0) {
    const std::string reason = error_text();
    ::unlink((path + ".draft").c_str());
    return because("cannot write in {}: {}", notices().string(), reason);
  }
  return {};
}

std::vector<Path> HostSpool::waiting_notices() const { return files_ending(notices(), ".notice"); }

void HostSpool::bound_notices(const Log& log) const {
  constexpr std::size_t kMost = 200'000;
  const auto files = waiting_notices();
  if (files.size() <= kMost) return;
  for (const Path& file : std::span(files).first(files.size() - kMost)) ::unlink(file.c_str());
  log(fmt::format("dropped {}; `job backfill` restores the jobs",
                  counted(files.size() - kMost, "hook record")));
}

void HostSpool::note_names(const NodeNames& names) const {
  const NodeNames noted = noted_names();
  if (noted.node != names.node || noted.cluster != names.cluster)
    std::ignore = write_file_atomically(folder_ / "names",
                                        fmt::format("{}\n{}\n", names.node, names.cluster));
}

NodeNames HostSpool::noted_names() const {
  const std::string text = read_start_of_file(folder_ / "names", 1024);
  const auto lines = ended_lines(text);
  return lines.size() == 2 ? NodeNames{std::string(lines[0]), std::string(lines[1])} : NodeNames();
}

std::string new_spool_file_name() {
  std::random_device random;
  return fmt::format("{:019}-{:08x}{:08x}", wall_now().time_since_epoch().count(), random(),
                     random());
}

}  // namespace jobwarden
