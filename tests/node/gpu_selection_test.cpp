#include "node/gpu/gpu_selection.hpp"

#include <gmock/gmock.h>

namespace jobwarden {
namespace {

using testing::ElementsAre;

std::vector<Gpu> three_cards(const char* last_name = "A100") {
  return {
      {0, "GPU-aaaa", "A100"}, {1, "GPU-bbbb", "A100", {"MIG-1111"}}, {2, "GPU-cccc", last_name}};
}

std::vector<int> selected(const GpuRequest& request, const std::vector<Gpu>& all = three_cards()) {
  const GpuSelection selection = or_throw(select_gpus(all, request));
  std::vector<int> indices;
  indices.reserve(selection.gpus.size());
  for (const Gpu& gpu : selection.gpus) indices.push_back(gpu.index);
  return indices;
}

TEST(GpuSelection, FollowsCudaVisibleDevices) {
  EXPECT_THAT(selected({}), ElementsAre(0, 1, 2));
  EXPECT_THAT(selected({.visible_devices = ""}), ElementsAre());
  EXPECT_THAT(selected({.visible_devices = "2,0"}), ElementsAre(0, 2));
  EXPECT_THAT(selected({.visible_devices = "1,-1,2"}), ElementsAre(1));
  EXPECT_THAT(selected({.visible_devices = "GPU-cc"}), ElementsAre(2));
  EXPECT_THAT(selected({.visible_devices = "MIG-1111"}), ElementsAre(1));
  EXPECT_THAT(selected({.visible_devices = "MIG-GPU-cccc/1/0"}), ElementsAre(2));
  EXPECT_THAT(selected({.cuda_index = 1, .visible_devices = "2,0"}), ElementsAre(0));
}

TEST(GpuSelection, WatchesEveryCandidateOfAnAmbiguousIndex) {
  EXPECT_THAT(selected({.cuda_index = 0}, three_cards("H100")), ElementsAre(0, 1, 2));
  EXPECT_THAT(selected({.cuda_index = 0, .pci_order = true}, three_cards("H100")), ElementsAre(0));
  EXPECT_THAT(selected({.visible_devices = "MIG-9999"}), ElementsAre(0, 1, 2));
  EXPECT_THAT(selected({.visible_devices = "5", .in_slurm = true}), ElementsAre(0, 1, 2));
  EXPECT_THAT(selected({.visible_devices = "5"}), ElementsAre());
}

TEST(GpuSelection, NamedCardsAreNvmlsAndMustExist) {
  EXPECT_THAT(selected({.named = {"0", "GPU-cccc"}, .visible_devices = "1"}), ElementsAre(0, 2));
  EXPECT_FALSE(select_gpus(three_cards(), {.named = {"3"}}));
  EXPECT_FALSE(select_gpus(three_cards(), {.cuda_index = 1, .visible_devices = "0"}));
}

}  // namespace
}  // namespace jobwarden
