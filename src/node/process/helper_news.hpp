#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace jobwarden {

/// What the helpers in this launch of the job have said. docs/trainers.md has their messages.
struct HelperNews {
  enum class Resumes : std::uint8_t { unknown, as_asked, as_typed };

  bool registered = false;   ///< At present.
  bool working = false;      ///< A training has made its first step.
  bool apart = false;        ///< Some ranks have another guard, or none.
  std::string group;         ///< Names the guards of all ranks, if each rank has one.
  int guards = 0;            ///< How many those are.
  bool starts_over = false;  ///< The training should have resumed, but began from zero.
  Resumes resumes = Resumes::unknown;
  std::string inexact;     ///< Why a resume would be, if it would.
  std::string checkpoint;  ///< The latest.
  std::vector<std::string> new_files;
  std::string exception;  ///< The type of the one that ended a training.
  std::string message;    ///< Its first line.

  bool operator==(const HelperNews&) const = default;
  void serialize(auto& archive) {
    archive(registered, working, apart, group, guards, starts_over, resumes, inexact, checkpoint,
            new_files, exception, message);
  }
};

}  // namespace jobwarden
