#pragma once

#include <vector>

#include "guard/policy/messages.hpp"
#include "guard/relaunch/named_files.hpp"
#include "guard/relaunch/own_checkpoints.hpp"
#include "node/process/helper_news.hpp"

namespace jobwarden {

/// All that is known of a job's present launch. A copy of it can go to another thread.
struct LaunchFacts {
  Arguments command;  ///< With the arguments that we have added.
  Places places;
  OwnCheckpoints checkpoints;
  int checkpoint_signal = 0;
  Arguments resume_options;       ///< Their names.
  bool names_checkpoint = false;  ///< The resume arguments have "{checkpoint}".
  bool other_ranks = false;
  bool has_peers = false;  ///< Their guards restart them together with ours.
  bool input_is_spent = false;
  bool refused_arguments = false;
  NamedFiles files;
  std::vector<Lineage> trainers;
  std::string being_written;  ///< A file that a trainer has begun to write since it was asked.
  HelperNews helpers;
  bool asked_by_signal = false;
  bool acknowledged = false;

  bool is_on_helper() const {
    return helpers.resumes != HelperNews::Resumes::unknown && !asked_by_signal;
  }
  bool is_one_of_several_ranks() const;
};

struct Inspection {
  policy::Verdict verdict;
  std::vector<FolderEntry> written;
  std::set<Path> programs;
  std::shared_ptr<FolderLock> reservation;  ///< Keeps other jobs from saving over `written`.
};

/// Looks for what a relaunch would lose. It reads files, and so may never return.
Inspection inspect(LaunchFacts facts, int number);

/// Whether the sources name one of these options, and so know how to resume.
bool takes_one_of(const Sources& sources, const Arguments& options);

}  // namespace jobwarden
