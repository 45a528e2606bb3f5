#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/core/result.hpp"

/// Plain-text mail, through the site's `sendmail`.
namespace jobwarden {

/// A user name or name@domain, which sendmail cannot take for an option, a file or a command.
Result<std::string> mail_address(std::string_view text);

/// Any number of them, between commas or spaces.
Result<std::vector<std::string>> mail_addresses(std::string_view list);

struct Mail {
  std::vector<std::string> to;  ///< From mail_address().
  std::string subject;
  std::string body;
};

struct Mailer {
  std::optional<std::string> program;
  std::optional<std::string> from;  ///< From mail_address().

  /// With its headers. Any text is safe in the subject and the body.
  std::string message(const Mail& mail) const;

  /// An error of the kind `refused` means that it is certain not to have gone.
  Result<void> send(const Mail& mail) const;
};

}  // namespace jobwarden
