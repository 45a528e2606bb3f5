#include "os/background.hpp"

#include <thread>

#include "os/signals.hpp"

namespace jobwarden {

void start_detached(std::function<void()> work) {
  const BlockedSignals inherited_by_the_thread(all_signals());
  std::thread(std::move(work)).detach();
}

}  // namespace jobwarden
