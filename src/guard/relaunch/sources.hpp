#pragma once

#include <set>
#include <string>
#include <string_view>

#include "guard/relaunch/wrappers.hpp"

namespace jobwarden {

/// What a program is made of, as far as its text shows: its script, the modules beside it that
/// this imports, and the configuration files that they name.
class Sources {
 public:
  /// Reads those of a running process or of a command.
  void add(const Arguments& command, const Places& places);

  const std::set<Path>& files() const { return files_; }

  /// Configuration files that are named but not there: the program is going to write them.
  const std::set<Path>& absent() const { return absent_; }

  /// In any of the scripts, whatever the case, and with `-` and `_` alike.
  bool mention(std::string_view words) const;

 private:
  void add_script(const Path& script, const Places& places);
  void add_imports(std::string_view text, const Places& places);
  void add_configuration(std::string_view name, const Places& places);

  std::set<Path> files_;
  std::set<Path> absent_;
  std::string text_;
};

}  // namespace jobwarden
