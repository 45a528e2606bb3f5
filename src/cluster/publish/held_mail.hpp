#pragma once

#include "base/core/log.hpp"
#include "base/core/time.hpp"
#include "base/os/files.hpp"
#include "cluster/publish/mail.hpp"

/// Slurm's mails wait as files in the controller's spool until sendmail has taken them.
namespace jobwarden {

inline constexpr const char* kMailExtension = ".mail";

struct HeldMail {
  Time arrived;
  Mail mail;
  std::string cluster;
  std::string scheduler_id;  ///< Empty if it waits for no report.
  std::string user;
};

/// Safe from a power cut once it returns.
Result<void> hold_mail(const Path& file, const HeldMail& held);

/// Gives a mail's body, or nothing if the mail is to wait.
using MailBody = std::function<std::optional<std::string>(const HeldMail&)>;

/// Sends and removes it, unless it is to wait or another process has it. False if sendmail failed;
/// the file then stays for some days.
bool release_mail(const Path& file, const MailBody& body_of, const Mailer& mailer, const Log& log);

}  // namespace jobwarden
