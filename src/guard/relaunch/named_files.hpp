#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/core/time.hpp"
#include "guard/relaunch/sources.hpp"

namespace jobwarden {

/// The files that a relaunch would read again, and whether they are still what the job has read.
class NamedFiles {
 public:
  /// Those that the command and its shell script name, and that exist before the first launch.
  /// What is in `checkpoints` is the job's to change.
  Sources collect(const Arguments& command, const Places& places, const Path& checkpoints);

  /// One that turns out to be in use while the job runs. It does not look at the file.
  void add(const Path& file) { versions_.try_emplace(file); }

  /// One that the job appends to, and so changes itself.
  void note_output(const Path& file) { outputs_.insert(file); }

  /// To be called just before each launch.
  void take_as_unchanged();

  std::vector<std::string> changed() const;

  /// A named pipe, which gives its data only once.
  const std::optional<std::string>& pipe() const { return pipe_; }

 private:
  using Version = std::array<std::int64_t, 3>;
  static std::optional<Version> version_of(const Path& file);

  bool is_output(const Path& file) const;
  void consider(const std::string& word, const Places& places, const Path& checkpoints);

  std::map<Path, std::optional<Version>> versions_;  // With none, the time of the launch decides.
  std::set<Path> outputs_;
  std::set<Path> absent_at_first_;
  Time launched_at_;
  std::optional<std::string> pipe_;
};

}  // namespace jobwarden
