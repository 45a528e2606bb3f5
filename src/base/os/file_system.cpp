#include "base/os/file_system.hpp"

#include <sys/vfs.h>
#include <unistd.h>

#include <array>

#include "base/os/descriptor.hpp"

namespace jobwarden {

std::optional<std::string_view> shared_file_system(const Path& path) {
  // By statfs' magic numbers, half of which are in no kernel header.
  constexpr auto kShared =
      std::to_array<std::pair<std::uint32_t, std::string_view>>({{0x6969, "NFS"},
                                                                 {0x0bd00bd0, "Lustre"},
                                                                 {0x47504653, "GPFS"},
                                                                 {0x19830326, "BeeGFS"},
                                                                 {0x00c36400, "CephFS"},
                                                                 {0xaad7aaea, "PanFS"},
                                                                 {0x5346414f, "AFS"},
                                                                 {0xff534d42, "SMB"},
                                                                 {0xfe534d42, "SMB"},
                                                                 {0x01021997, "9P"},
                                                                 {0x65735546, "FUSE"}});
  struct statfs status{};
  if (::statfs(path.c_str(), &status) != 0) return std::nullopt;
  for (const auto& [magic, name] : kShared) {
    if (static_cast<std::uint32_t>(status.f_type) == magic) return name;
  }
  return std::nullopt;
}

Result<void> check_room(const Path& folder) {
  if (::access(folder.c_str(), W_OK) != 0)
    return because("cannot write in {}: {}", folder.string(), error_text());
  struct statfs status{};
  if (::statfs(folder.c_str(), &status) == 0 && status.f_blocks > 0 && status.f_bavail == 0)
    return because("the disk of {} is full", folder.string());
  return {};
}

}  // namespace jobwarden
