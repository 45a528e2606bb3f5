#include "cluster/publish/held_mail.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/core/text.hpp"
#include "base/os/clock.hpp"
#include "base/os/descriptor.hpp"

namespace jobwarden {
namespace {

// As long as mail servers keep trying.
constexpr Duration kLongestMailTrouble = std::chrono::days(5);

/// The file has a line for each field.
std::optional<HeldMail> read_held_mail(int file) {
  const std::string text = read_all(file).value_or("");
  const auto lines = ended_lines(text);
  if (lines.size() < 6) return std::nullopt;
  const auto arrived = parse_number<std::int64_t>(lines[0]);
  const auto to = mail_addresses(lines[1]);
  if (!arrived || !to || !kPlausibleTimes.contains(Time(Duration(*arrived)))) return std::nullopt;
  return HeldMail{Time(Duration(*arrived)),
                  {*to, std::string(lines[2])},
                  std::string(lines[3]),
                  std::string(lines[4]),
                  std::string(lines[5])};
}

}  // namespace

Result<void> hold_mail(const Path& file, const HeldMail& held) {
  return write_file_atomically(
      file,
      fmt::format("{}\n{}\n{}\n{}\n{}\n{}\n", held.arrived.time_since_epoch().count(),
                  join(held.mail.to, ","), printable(held.mail.subject), printable(held.cluster),
                  printable(held.scheduler_id), printable(held.user)),
      Readers::owner);
}

bool release_mail(const Path& file, const MailBody& body_of, const Mailer& mailer, const Log& log) {
  const Descriptor taken(::open(file.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  struct stat status{};
  if (!taken || ::flock(taken.get(), LOCK_EX | LOCK_NB) != 0 ||
      ::fstat(taken.get(), &status) != 0 || status.st_nlink == 0)
    return true;
  auto held = read_held_mail(taken.get());
  if (!held) {
    log(file.string() + " is damaged, and is set aside");
    ::rename(file.c_str(), (file.native() + ".refused").c_str());
    return true;
  }
  const auto body = body_of(*held);
  if (!body) return true;
  held->mail.body = *body;
  const auto sent = mailer.send(held->mail);
  const bool is_hopeless = wall_now() > held->arrived + kLongestMailTrouble;
  if (sent || is_hopeless) ::unlink(file.c_str());
  if (!sent) {
    log(fmt::format("the mail to {} {}: {}", name_some(held->mail.to),
                    is_hopeless ? "is given up" : "will be tried again", sent.error().message));
  }
  return sent.has_value();
}

}  // namespace jobwarden
