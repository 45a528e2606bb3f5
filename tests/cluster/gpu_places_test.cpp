#include "cluster/agent/gpu_places.hpp"

#include <gmock/gmock.h>

#include "support/sysroot.hpp"

namespace jobwarden {
namespace {

using testing::ElementsAre;
using GpuPlaces = SysrootTest;

TEST_F(GpuPlaces, EachMigInstanceTakesOne) {
  const std::vector<Gpu> cards{{.index = 0, .mig_uuids = {"MIG-a", "MIG-b"}},
                               {.index = 1, .mig_uuids = {"MIG-c", "MIG-d"}},
                               {.index = 2}};
  EXPECT_THAT(gpu_places(cards, root, std::nullopt), ElementsAre("0", "0", "1", "1", "2"));
}

TEST_F(GpuPlaces, AmdCardsNeedNotBeNumberedInTheOrderOfTheirAddresses) {
  std::vector<Gpu> cards;
  for (const char* address : {"0000:c1:00.0", "0000:03:00.0", "0000:d1:00.0"}) {
    const int index = static_cast<int>(cards.size()) + 1;
    const Path folder = root / fmt::format("sys/class/drm/card{}", index);
    std::filesystem::create_directories(folder);
    std::filesystem::create_symlink(Path("../../..") / address, folder / "device");
    cards.push_back({.index = index, .amd_device = folder / "device"});
  }
  EXPECT_THAT(gpu_places(cards, root, GpuOrder::pci), ElementsAre("2", "1", "3"));
  EXPECT_THAT(gpu_places(cards, root, GpuOrder::minor), ElementsAre("1", "2", "3"));
  EXPECT_THAT(gpu_places(cards, root, std::nullopt), ElementsAre("", "", "3"));
}

}  // namespace
}  // namespace jobwarden
