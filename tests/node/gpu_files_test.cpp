// The GPUs that are read through sysfs: AMD's, and a Jetson's.

#include <gmock/gmock.h>

#include "guard/policy/heat.hpp"
#include "node/gpu/amdgpu.hpp"
#include "node/gpu/gpu_selection.hpp"
#include "node/gpu/jetson.hpp"
#include "support/sysroot.hpp"

namespace jobwarden {
namespace {

using testing::ElementsAre;

class GpuFiles : public SysrootTest {
 protected:
  GpuFiles() {
    write("sys/class/drm/card0/device/vendor", "0x1a03");  // The board's own graphics.
    write("sys/class/kfd/kfd/topology/nodes/0/properties", "simd_count 0\ndrm_render_minor 0");
  }

  static Path device(int card) { return fmt::format("sys/devices/pci0000:00/0000:c{}:00.0", card); }
  static Path hwmon(int card) { return device(card) / "hwmon/hwmon3"; }

  void add_card(int card, const char* chip = "0x740f") const {
    write(device(card) / "vendor", "0x1002");
    write(device(card) / "device", chip);
    write(device(card) / "unique_id", fmt::format("{0}{0}{0}{0}abcdef012345", card));
    write(device(card) / fmt::format("drm/renderD{}/dev", 127 + card), "226");
    write(hwmon(card) / "name", "amdgpu");
    write(hwmon(card) / "temp1_label", "edge");
    write(hwmon(card) / "temp1_input", "50000");
    const Path link = root / fmt::format("sys/class/drm/card{}/device", card);
    std::filesystem::create_directories(link.parent_path());
    std::filesystem::create_directory_symlink(root / device(card), link);
  }

  void add_node(int node, int card, int minor) const {
    write(fmt::format("sys/class/kfd/kfd/topology/nodes/{}/properties", node),
          fmt::format("simd_count 416\nlocation_id {}\ndomain 0\ndrm_render_minor {}",
                      (0xc0 + card) * 256, minor));
    write(fmt::format("dev/dri/renderD{}", minor), "");
  }

  void add_three_cards() const {
    for (const int card : {1, 2, 3}) {
      add_card(card);
      add_node(8 + card, card, 127 + card);
    }
  }

  std::vector<int> watched(const Environment& environment,
                           std::optional<int> cuda_index = {}) const {
    GpuRequest request{.cuda_index = cuda_index};
    request.read_environment(environment);
    const GpuSelection selection = or_throw(select_gpus(amdgpu::list(root), request));
    std::vector<int> indices(selection.gpus.size());
    std::ranges::transform(selection.gpus, indices.begin(), &Gpu::index);
    return indices;
  }
};

TEST_F(GpuFiles, RocmsVariablesNameTheJobsCards) {
  add_three_cards();
  EXPECT_THAT(watched({}), ElementsAre(1, 2, 3));
  EXPECT_THAT(watched({}, 0), ElementsAre(1));
  EXPECT_THAT(watched({{"ROCR_VISIBLE_DEVICES", "1"}}), ElementsAre(2));
  EXPECT_THAT(watched({{"ROCR_VISIBLE_DEVICES", "GPU-3333ABCDEF012345"}}), ElementsAre(3));
  EXPECT_THAT(watched({{"ROCR_VISIBLE_DEVICES", ""}}), ElementsAre());
  EXPECT_THAT(watched({{"ROCR_VISIBLE_DEVICES", "2,0"}}, 1), ElementsAre(1));
  EXPECT_THAT(watched({{"ROCR_VISIBLE_DEVICES", "2,1"}, {"HIP_VISIBLE_DEVICES", "0"}}),
              ElementsAre(3));
  EXPECT_THAT(watched({{"CUDA_VISIBLE_DEVICES", "0"}}), ElementsAre(1));
  EXPECT_THAT(watched({{"CUDA_VISIBLE_DEVICES", "0"}, {"HIP_VISIBLE_DEVICES", "2"}}),
              ElementsAre(3));
  EXPECT_THAT(
      watched(
          {{"ROCR_VISIBLE_DEVICES", "1"}, {"CUDA_VISIBLE_DEVICES", "1"}, {"SLURM_JOB_ID", "7"}}),
      ElementsAre(2));
}

TEST_F(GpuFiles, RocmCountsOnlyTheCardsThatTheJobCanOpen) {
  add_three_cards();
  std::filesystem::remove(root / "dev/dri/renderD128");
  EXPECT_THAT(watched({}), ElementsAre(2, 3));
  EXPECT_THAT(watched({{"ROCR_VISIBLE_DEVICES", "0"}}), ElementsAre(2));
  std::filesystem::remove_all(root / "dev/dri");
  EXPECT_THAT(watched({}), ElementsAre());
}

TEST_F(GpuFiles, RocmsOrderIsTheTopologysAndEachPartitionHasAPlace) {
  add_card(1);
  add_card(2);
  EXPECT_THAT(watched({{"ROCR_VISIBLE_DEVICES", "1"}}), ElementsAre(1, 2)) << "no topology yet";
  add_node(1, 2, 129);
  add_node(2, 2, 140);
  add_node(3, 1, 128);
  EXPECT_THAT(watched({{"ROCR_VISIBLE_DEVICES", "1"}}), ElementsAre(2));
  EXPECT_THAT(watched({{"ROCR_VISIBLE_DEVICES", "2"}}), ElementsAre(1));
}

TEST_F(GpuFiles, TheDiesOfAnMi250ShareItsPower) {
  for (const int card : {1, 2, 3, 4}) add_card(card, "0x740c");
  add_card(5);
  add_card(6);
  for (const auto& [card, watts] : {std::pair(1, 500), {2, 0}, {3, 90}, {5, 300}, {6, 0}})
    write(hwmon(card) / "power1_average", std::to_string(watts * 1'000'000));
  Round round;
  for (const Gpu& gpu : amdgpu::list(root)) add_gpu_reading(round, gpu, amdgpu::read(gpu));
  const auto power = std::ranges::find(round.gauges, "gpu_power", &Column<double>::name);
  using testing::Pair;
  EXPECT_THAT(power->values, ElementsAre(Pair("1", 250), Pair("2", 250), Pair("3", 45),
                                         Pair("4", 45), Pair("5", 300)));
  EXPECT_THAT(round.notes, ElementsAre(testing::HasSubstr("MI250")));
}

TEST_F(GpuFiles, AJunctionHasItsOwnLimitWhateverTheCoresThreshold) {
  add_card(1);
  write(hwmon(1) / "temp2_label", "junction");
  write(hwmon(1) / "temp2_crit", "110000");
  const auto heat_at = [&](int celsius) {
    write(hwmon(1) / "temp2_input", std::to_string(celsius * 1000));
    const Gpu gpu = amdgpu::list(root).front();
    const GpuReading reading = amdgpu::read(gpu);
    return judge({.gpu = gpu, .core_c = *reading.core_c, .junction_c = *reading.junction_c},
                 {.pause_c = 80, .critical_c = 85});
  };
  EXPECT_EQ(heat_at(92).heat, Heat::cool);
  EXPECT_EQ(heat_at(107).heat, Heat::warm);
  const GpuHeat hot = heat_at(108);
  EXPECT_EQ(std::tuple(hot.heat, hot.sensor, hot.threshold_c),
            std::tuple(Heat::hot, Sensor::junction, 108));
}

TEST_F(GpuFiles, AnotherMakersThermalZoneIsNoJetson) {
  write("sys/class/thermal/thermal_zone1/type", "gpu-thermal");
  write("proc/device-tree/compatible", "rockchip,rk3588");
  EXPECT_FALSE(jetson::find(root, false));
  write("proc/device-tree/compatible", "nvidia,tegra234");
  EXPECT_TRUE(jetson::find(root, false));
}

TEST_F(GpuFiles, AJetsonsZoneMayFailOnlyWhileItsGpuIsPoweredDown) {
  write("sys/class/thermal/thermal_zone2/type", "GPU-therm");
  write("sys/class/thermal/thermal_zone2/temp", "-256000");
  const Gpu gpu = jetson::find(root, false).value_or(Gpu{});
  write("sys/devices/gpu.0/power/runtime_status", "suspended");
  EXPECT_TRUE(jetson::read(root, gpu).asleep);
  write("sys/devices/gpu.0/power/runtime_status", "active");
  const GpuReading reading = jetson::read(root, gpu);
  EXPECT_FALSE(reading.asleep || reading.core_c);
}

}  // namespace
}  // namespace jobwarden
