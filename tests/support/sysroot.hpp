#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "base/os/files.hpp"
#include "model/samples/round.hpp"

namespace jobwarden {

/// A test with a folder of its own that stands for a node's root.
class SysrootTest : public testing::Test {
 protected:
  ~SysrootTest() override { std::filesystem::remove_all(root); }

  void write(const Path& file, const std::string& text) const {
    std::filesystem::create_directories((root / file).parent_path());
    std::ofstream(root / file) << text << '\n';
  }

  const Path root = Path(testing::TempDir()) / fmt::format("jobwarden-sysroot-{}", ::getpid());
};

inline std::map<std::string, std::uint64_t> counts_of(const Round& round,
                                                      const std::string& counter) {
  const auto column = std::ranges::find(round.counters, counter, &Column<std::uint64_t>::name);
  if (column == round.counters.end()) return {};
  return {column->values.begin(), column->values.end()};
}

inline std::string reason_for(const Round& round, const std::string& name) {
  const auto found =
      std::ranges::find(round.missing, name, &std::pair<std::string, std::string>::first);
  return found == round.missing.end() ? "" : found->second;
}

}  // namespace jobwarden
