#pragma once

#include <set>

#include "base/calendar/time_zone.hpp"
#include "cluster/publish/held_mail.hpp"
#include "storage/shipping/host_spool.hpp"
#include "storage/sql/database_address.hpp"

/// Slurm asks for a job's last mail minutes before there is a report. So MailProg leaves the mail
/// in the spool, and the worker on that host sends it.
namespace jobwarden {

struct JobMailOptions {
  HostSpool spool;
  Mailer mailer;
  Duration longest_wait{};  ///< For a report.
  Log log;
};

/// For MailProg. The mail is sent at once, unless it can get a report and a worker is there to add
/// that. Throws Failure if it is neither sent nor kept.
void take_job_mail(const JobMailOptions& options, HeldMail held);

struct MailedReports {
  DatabaseAddress store;
  std::set<std::string> metrics;
  TimeZone zone;
};

/// For a thread of a worker's. It outlasts the failures of the store and of sendmail.
[[noreturn]] void send_job_mails(const JobMailOptions& options, const MailedReports& reports);

}  // namespace jobwarden
