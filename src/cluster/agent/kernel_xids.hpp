#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/os/files.hpp"
#include "base/os/mailbox.hpp"
#include "model/job/gpu_fault.hpp"

namespace jobwarden {

struct KernelXid {
  std::string address;  ///< The card's on the PCI bus, without its function: "0000:3b:00".
  GpuFault fault;
  Duration seen_at{};  ///< On the monotonic clock.
};

/// Nothing unless this line of /dev/kmsg is the driver's word of a fault of a whole card.
std::optional<KernelXid> parse_kernel_line(std::string_view line);

/// Those that the kernel's log still holds, if we may read it.
std::vector<KernelXid> past_xids(const Path& sysroot);

/// Follows the kernel's log for Xids. NVML tells them only to a process that keeps the cards open,
/// which would prevent their reset.
class KernelXids {
 public:
  explicit KernelXids(Path sysroot);
  KernelXids(const KernelXids&) = delete;
  KernelXids& operator=(const KernelXids&) = delete;
  ~KernelXids() { stop_->post(true); }

  /// Those since the last call, each with its card's UUID.
  std::vector<std::pair<std::string, KernelXid>> take();

 private:
  Path sysroot_;
  std::map<std::string, std::string> uuids_;  // By address. A lost card no longer gives its own.
  std::shared_ptr<Mailbox<KernelXid>> found_ = std::make_shared<Mailbox<KernelXid>>(256);
  std::shared_ptr<Mailbox<bool>> stop_ = std::make_shared<Mailbox<bool>>(1);
};

}  // namespace jobwarden
