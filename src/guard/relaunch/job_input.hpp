#pragma once

#include <sys/types.h>

#include <map>

#include "base/os/descriptor.hpp"

namespace jobwarden {

/// What the job inherits to read: its standard input, and any other descriptor. A relaunch must be
/// given the same again.
class JobInput {
 public:
  JobInput();

  /// Puts the files back to where the first launch found them.
  void rewind() const;

  /// Whether the job has read what cannot be given again: a pipe, a socket or a terminal.
  bool is_spent();

  /// The shell reads the terminal too, so only what is read while the job has it counts.
  void note_terminal_lent(bool lent);

 private:
  void watch(int descriptor, Descriptor& reads);

  std::map<int, off_t> file_positions_;
  Descriptor stream_reads_;
  Descriptor terminal_reads_;
  bool terminal_lent_ = false;
  bool spent_ = false;
};

}  // namespace jobwarden
