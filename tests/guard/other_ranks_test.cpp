#include "guard/relaunch/other_ranks.hpp"

#include <gtest/gtest.h>

namespace jobwarden {
namespace {

TEST(OtherRanks, AreKnownFromTheSchedulerAndTheCommand) {
  EXPECT_FALSE(has_other_ranks({"t"}, {{"SLURM_JOB_NUM_NODES", "1"}, {"SLURM_NTASKS", "8"}}));
  EXPECT_TRUE(has_other_ranks({"t"}, {{"SLURM_JOB_NUM_NODES", "2"}}));
  EXPECT_FALSE(
      has_other_ranks({"t"}, {{"SLURM_JOB_NUM_NODES", "2"}, {"SLURM_STEP_NUM_NODES", "1"}}));
  EXPECT_TRUE(has_other_ranks({"t"}, {{"SLURM_STEP_NUM_TASKS", "2"}}));
  EXPECT_FALSE(has_other_ranks({"t"}, {{"SLURM_STEP_NUM_TASKS", "2"}, {"SLURM_PTY_PORT", "1"}}));
  EXPECT_TRUE(has_other_ranks({"torchrun", "--nnodes=1:4", "t"}, {}));
  EXPECT_TRUE(has_other_ranks({"deepspeed", "--num_nodes", "2", "t"}, {}));
  EXPECT_FALSE(has_other_ranks({"torchrun", "--nnodes", "1", "t"}, {}));
  EXPECT_TRUE(has_other_ranks({"torchrun", "--nnodes", "1", "t"}, {{"PMI_SIZE", "2"}}));
}

TEST(OtherRanks, AreThoseThatAreNotAmongTheTrainers) {
  const Lineage of_two{.environment = {{"WORLD_SIZE", "2"}}};
  EXPECT_TRUE(has_other_ranks({of_two}));
  EXPECT_FALSE(has_other_ranks({of_two, of_two}));
  const Lineage both_here{.environment = {{"WORLD_SIZE", "2"}, {"LOCAL_WORLD_SIZE", "2"}}};
  EXPECT_FALSE(has_other_ranks({both_here}));
}

}  // namespace
}  // namespace jobwarden
