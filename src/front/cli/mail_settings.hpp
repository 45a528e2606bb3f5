#pragma once

#include "cluster/worker/job_mail.hpp"
#include "front/cli/settings.hpp"

namespace jobwarden {

Mailer mailer_from(const Settings& settings);
JobMailOptions job_mail_options_from(const Settings& settings);

/// How long a worker waits for a job's last samples.
}  // namespace jobwarden
