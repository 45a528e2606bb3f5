#pragma once

#include <string>

#include "base/os/clock.hpp"

namespace jobwarden {

/// A line on standard error that shows how far a long read has come, if that is a terminal.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { clear(); }

  void show(const std::string& name, double share);
  void clear();

 private:
  Duration next_at_;
  bool shown_ = false;
};

}  // namespace jobwarden
