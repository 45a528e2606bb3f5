#pragma once

#include "base/os/sysroot.hpp"
#include "model/samples/round.hpp"

/// Bytes to and from a node's storage and network.
namespace jobwarden {

/// For each mounted Lustre file system.
void sample_lustre(const Sysroot& sysroot, Round& round);

/// For each real disk. Partitions, RAID, LVM and loop devices would count the same bytes again.
void sample_disks(const Sysroot& sysroot, Round& round);

/// For each real Ethernet card. Bonds, bridges and VLANs would count the same bytes again.
void sample_ethernet(const Sysroot& sysroot, Round& round);

}  // namespace jobwarden
