#include "guard/relaunch/command_line.hpp"

#include <gmock/gmock.h>

namespace jobwarden {
namespace {

using testing::ElementsAre;

TEST(CommandLine, ReplacesAnOptionInEitherSpellingOrAppendsIt) {
  const Arguments cpu{"--device", "cpu"};
  EXPECT_THAT(with_arguments({"t", "--device", "cuda", "x"}, cpu),
              ElementsAre("t", "--device", "cpu", "x"));
  EXPECT_THAT(with_arguments({"t", "--device=cuda"}, cpu), ElementsAre("t", "--device=cpu"));
  EXPECT_THAT(with_arguments({"t", "--devices", "2"}, cpu),
              ElementsAre("t", "--devices", "2", "--device", "cpu"));
  EXPECT_THAT(with_arguments({"t", "--device", "--fast"}, cpu),
              ElementsAre("t", "--device", "cpu", "--fast"));
  EXPECT_THAT(with_arguments({"t", "--gpu", "0"}, {"--gpu", "-1"}),
              ElementsAre("t", "--gpu", "-1"));
  EXPECT_THAT(with_arguments({"t", "--resume", "x"}, {"--resume"}),
              ElementsAre("t", "--resume", "x"));
  EXPECT_THAT(with_arguments({"t", "ckpt=none"}, {"ckpt=last"}), ElementsAre("t", "ckpt=last"));
}

TEST(CommandLine, GivesAnInlineScriptAllOfItsArguments) {
  EXPECT_THAT(with_arguments({"bash", "-c", "t \"$@\""}, {"-r"}),
              ElementsAre("bash", "-c", "t \"$@\"", "sh", "-r"));
  EXPECT_THAT(with_arguments({"bash", "-c", "t", "me"}, {"-r"}),
              ElementsAre("bash", "-c", "t", "me", "-r"));
  EXPECT_THAT(with_arguments({"bash", "-c", "t"}, {}), ElementsAre("bash", "-c", "t"));
}

TEST(CommandLine, LeavesOutTheArgumentsWhenThereIsNoCheckpoint) {
  EXPECT_THAT(with_checkpoint({"--from={checkpoint}"}, "a b"), ElementsAre("--from=a b"));
  EXPECT_THAT(with_checkpoint({"--from", "{checkpoint}"}, std::nullopt), ElementsAre());
}

}  // namespace
}  // namespace jobwarden
