#include "app/people/digests.hpp"

#include "base/core/text.hpp"

namespace jobwarden {
namespace {

using DigestEntries = std::vector<DigestEntry>;

/// A scheduler's job and the runs within it are one entry, that of the longest.
DigestEntries each_job_once(DigestEntries entries) {
  std::ranges::stable_sort(entries, std::greater{},
                           [](const DigestEntry& entry) { return entry.job.span.length(); });
  std::map<std::pair<std::string, std::string>, std::vector<Span>> taken;
  std::erase_if(entries, [&](const DigestEntry& entry) {
    const Span& own = entry.job.span;
    auto& spans = taken[{entry.job.cluster, entry.job.id}];
    const auto is_it = [&](const Span& span) { return span.overlap(own) > Duration::zero(); };
    if (std::ranges::any_of(spans, is_it)) return true;
    spans.push_back(own);
    return false;
  });
  std::ranges::stable_sort(entries, std::greater{}, &DigestEntry::gpu_hours);
  return entries;
}

std::map<std::string, DigestEntries> entries_by_user(Store& store, const JobFilter& filter) {
  std::map<std::string, DigestEntries> by_user;
  store.report_pages(store.search(filter), Detail::without_plots, [&](std::vector<JobReport> page) {
    for (JobReport& report : page) {
      const Job& job = report.job;
      if (!job.user || (job.state == JobState::running && !filter.state)) continue;
      std::erase_if(report.findings, [&](const Finding& finding) {
        return filter.finding && finding.rule != filter.finding;
      });
      by_user[*job.user].push_back({MailedJob::of(job), job.name, job.state, report.gpu_hours(),
                                    std::move(report.findings)});
    }
  });
  return by_user;
}

class DigestSender {
 public:
  explicit DigestSender(const DigestRequest& request)
      : request_(request),
        store_(request.is_dry_run ? request.location.connect_existing()
                                  : request.location.connect()) {}

  /// Gives the number of jobs in the mail; 0 if none was due.
  Result<std::size_t> send(const std::string& user, DigestEntries entries) {
    const bool needs_domain = user.find('@') == std::string::npos;
    const auto to =
        mail_address(request_.domain && needs_domain ? user + "@" + *request_.domain : user);
    // Noted before they are sent, so that neither a crash nor a second command sends them again.
    std::optional<SqlTransaction> noting;
    if (!request_.is_dry_run) {
      noting.emplace(*store_, Access::write);
      store_->lock("mail to " + user);
    }
    entries = due(std::move(entries));
    if (entries.empty()) return 0;
    if (!to) return tl::unexpected(to.error());
    Mail mail = request_.wording.filled(entries, request_.zone);
    mail.to = {*to};
    if (!noting) {
      or_throw(write_output("-", request_.mailer.message(mail) + "\n"));
      return entries.size();
    }
    for (const DigestEntry& entry : entries) note_mailed(*store_, entry.job);
    noting->commit();

    const auto sent = request_.mailer.send(mail);
    if (sent) return entries.size();
    if (sent.error().kind != ErrorKind::refused)
      return because("{}; the mail may have gone, so it is not tried again", sent.error().message);
    SqlTransaction undoing(*store_, Access::write);
    for (const DigestEntry& entry : entries) take_back_mailed(*store_, entry.job);
    undoing.commit();
    return tl::unexpected(sent.error());
  }

 private:
  DigestEntries due(DigestEntries entries) const {
    std::erase_if(entries, [&](const DigestEntry& entry) {
      return store_ && was_mailed(*store_, entry.job);
    });
    entries = each_job_once(std::move(entries));
    if (gpu_hours_of(entries).value_or(0) < request_.least_gpu_hours) entries.clear();
    return entries;
  }

  const DigestRequest& request_;
  std::unique_ptr<SqlConnection> store_;  // Null in a dry run without a store.
};

}  // namespace

bool send_digests(Store& jobs, const DigestRequest& request) {
  std::optional<DigestSender> sender;
  std::size_t mails = 0;
  std::size_t listed = 0;
  bool all_went = true;
  for (auto& [user, entries] : entries_by_user(jobs, request.filter)) {
    if (!sender) sender.emplace(request);
    if (const auto sent = sender->send(user, std::move(entries)); !sent) {
      request.say(fmt::format("no mail for {}: {}", excerpt(user), sent.error().message));
      all_went = false;
    } else if (*sent > 0) {
      ++mails;
      listed += *sent;
    }
  }
  request.say(fmt::format("{} {} about {}", request.is_dry_run ? "would send" : "sent",
                          counted(mails, "mail"), counted(listed, "job")));
  return all_went;
}

}  // namespace jobwarden
