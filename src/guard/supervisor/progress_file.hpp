#pragma once

#include <sys/types.h>

#include <string>

#include "base/os/descriptor.hpp"
#include "guard/supervisor/progress_tally.hpp"

namespace jobwarden {

/// The file to which the job appends its progress. It is in memory, so unlike a pipe or a disk it
/// never makes the writer wait, and any language can write to it.
class ProgressFile {
 public:
  explicit ProgressFile(const std::string& unique_name) : path_("/dev/shm/" + unique_name) {}
  ProgressFile(const ProgressFile&) = delete;
  ProgressFile& operator=(const ProgressFile&) = delete;
  ~ProgressFile();

  const std::string& path() const { return path_; }
  /// Makes it anew, and returns the path that the job is to write to.
  std::string prepare();
  /// Once its writers are gone.
  void end_last_line() const;
  void read_into(ProgressTally& tally);

 private:
  void start_over();
  std::string read_at(off_t start, off_t count) const;

  std::string path_;
  Descriptor file_;
  off_t read_up_to_ = 0;
  std::string last_read_;  // The end of it.
};

}  // namespace jobwarden
