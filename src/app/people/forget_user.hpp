#pragma once

#include "base/core/log.hpp"
#include "model/job/forgetting.hpp"
#include "storage/store/store_location.hpp"

namespace jobwarden {

struct ForgetRequest {
  StoreLocation store;
  std::string user;
  Forgetting how = Forgetting::wholly;
  std::optional<DatabaseAddress> accounting;  ///< Nothing for the store.
  std::optional<Path> publish_dir;
  /// Is told the number of their jobs before anything changes, and throws to prevent that.
  std::function<void(std::size_t)> confirm;
  Log say;
};

/// `db forget`. Throws Failure; doing it again then completes the work.
void forget_user(const ForgetRequest& request);

}  // namespace jobwarden
