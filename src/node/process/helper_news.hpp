#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace jobwarden {

/// What the helpers in this launch of the job have said. docs/trainers.md has their messages.
struct HelperNews {
  enum class Resumes : std::uint8_t { unknown, as_asked, as_typed };

  bool registered = false;  ///< At present.
  bool working = false;     ///< A training has made its first step.
  bool apart = false;       ///< Some ranks have another guard, or none.
  Resumes resumes = Resumes::unknown;
  std::string inexact;     ///< Why a resume would be, if it would.
  std::string checkpoint;  ///< The latest.
  std::vector<std::string> new_files;

  bool operator==(const HelperNews&) const = default;
  void serialize(auto& archive) {
    archive(registered, working, apart, resumes, inexact, checkpoint, new_files);
  }
};

}  // namespace jobwarden
