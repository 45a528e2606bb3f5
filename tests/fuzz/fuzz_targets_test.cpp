#include <gtest/gtest.h>

#include "base/os/environment.hpp"
#include "fuzz/targets.hpp"

namespace jobwarden::fuzz {
namespace {

// A seed that is refused would leave most of its parser unfuzzed.
TEST(FuzzTargets, TakeTheirSeeds) {
  for (const Target& target : all_targets()) {
    EXPECT_FALSE(target.seeds.empty()) << target.name;
    for (const auto& seed : target.seeds) EXPECT_NO_THROW(target.read(seed)) << target.name;
  }
}

// Those that once broke something, or else those of a fuzzer's run.
TEST(FuzzTargets, ReadOrRefuseWhatTheFuzzerFound) {
  const Path folder = variable("JOBWARDEN_FUZZ_CORPUS").value_or(JOBWARDEN_FUZZ_FINDS);
  std::size_t inputs = 0;
  for (const Target& target : all_targets()) {
    for (const Path& file : entries_of(folder / target.name)) {
      EXPECT_NO_THROW(read_or_refuse(target, or_throw(read_file(file)))) << file;
      ++inputs;
    }
  }
  EXPECT_GT(inputs, 0);
}

}  // namespace
}  // namespace jobwarden::fuzz
