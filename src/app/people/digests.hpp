#pragma once

#include "app/people/digest_text.hpp"
#include "base/core/log.hpp"
#include "storage/store/store_location.hpp"

namespace jobwarden {

struct DigestRequest {
  StoreLocation location;
  JobFilter filter;            ///< Without a state, it takes the jobs that have ended.
  double least_gpu_hours = 0;  ///< Of all the jobs in a user's digest.
  DigestTemplate wording;
  std::optional<std::string> domain;
  Mailer mailer;
  TimeZone zone;
  bool is_dry_run = false;  ///< The mails go to standard output, and nothing is noted.
  Log say;
};

/// `notify`: one mail for each user, about those of the chosen jobs that no earlier one had.
/// False if somebody's could not be sent. Throws Failure.
bool send_digests(Store& jobs, const DigestRequest& request);

}  // namespace jobwarden
