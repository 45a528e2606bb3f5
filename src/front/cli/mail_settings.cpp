#include "front/cli/mail_settings.hpp"

#include "front/cli/cluster_settings.hpp"
#include "front/cli/output.hpp"

namespace jobwarden {

Mailer mailer_from(const Settings& settings) {
  return {settings.text("sendmail"), settings.parsed("mail-from", mail_address)};
}

JobMailOptions job_mail_options_from(const Settings& settings) {
  return {.spool = HostSpool(settings.text("spool-dir")),
          .mailer = mailer_from(settings),
          .longest_wait = settings.seconds("mail-wait-seconds")
                              .value_or(settle_time_from(settings) + std::chrono::minutes(10)),
          .log = log_line};
}

}  // namespace jobwarden
