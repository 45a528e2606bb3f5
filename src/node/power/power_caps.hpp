#pragma once

#include <map>

#include "base/os/descriptor.hpp"
#include "node/gpu/gpu_driver.hpp"

namespace jobwarden {

/// What a card is called between processes, which may number the cards differently.
std::string card_name(const Gpu& gpu);

/// Whether a process that had lowered a limit was killed before it could put that back.
bool has_abandoned_caps(const Path& sysroot);

/// The power limits that this process has taken over. A limit outlives whoever set it, so each is
/// also noted in a file, which is locked for as long as it is ours.
class PowerCaps {
 public:
  /// Puts abandoned limits back.
  PowerCaps(GpuDriver& driver, const Path& sysroot);
  PowerCaps(const PowerCaps&) = delete;
  PowerCaps& operator=(const PowerCaps&) = delete;
  ~PowerCaps();

  Result<Gpu> find(std::string_view card) const;
  Result<PowerLimit> take(const Gpu& gpu);
  /// Never above the limit that was found. Fails if somebody else has set one, which then stays.
  Result<void> set(const Gpu& gpu, double watts);
  void give_back(const Gpu& gpu);

 private:
  struct Cap {
    Gpu gpu;
    PowerLimit found;
    double set_w = 0;
    Descriptor note;
  };

  Path note_of(const Gpu& gpu) const;
  void restore_abandoned(const Gpu& gpu, const Descriptor& note);
  bool was_overruled(const Cap& cap);

  GpuDriver& driver_;
  Path folder_;
  Result<std::vector<Gpu>> gpus_ = driver_.list();
  std::map<std::string, Cap> caps_;
};

}  // namespace jobwarden
