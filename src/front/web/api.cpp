#include <algorithm>

#include "analysis/report/json.hpp"
#include "base/core/text.hpp"
#include "front/web/views.hpp"

namespace jobwarden {
namespace {

/// A mistyped filter would otherwise give every job.
void refuse_all_but(const std::string& known, const Question& question) {
  for (const std::string& name : question.query.names()) {
    if (std::ranges::count(words(known), name) == 0)
      throw Failure(ErrorKind::refused, "{} is no parameter; there are: {}", excerpt(name), known);
  }
}

JobFilter checked_filter(const Question& question) {
  JobFilter filter = question.filter();
  const auto complaints =
      mistyped_names(filter, question.options.catalogue, question.options.rules, question.store());
  if (!complaints.empty()) throw Failure(ErrorKind::refused, "{}", complaints.front());
  return filter;
}

}  // namespace

HttpResponse api_jobs(const Question& question) {
  constexpr std::int64_t kMostAtOnce = 1000;
  constexpr std::int64_t kMostReached = 100'000;
  refuse_all_but(fmt::format("{} q limit page", kFilterChoices), question);
  const std::int64_t limit = question.count("limit", 100, kMostAtOnce);
  const std::int64_t page = question.count("page", 1, kMostReached / limit);
  JobFilter filter = checked_filter(question);
  filter.limit = page * limit;
  const auto found = question.store().search(filter);
  JsonList list;
  std::string text;
  question.store().report_pages(
      std::span(found).subspan(std::min<std::size_t>(found.size(), (page - 1) * limit)),
      Detail::without_plots,
      [&](const std::vector<JobReport>& reports) { text += list.add(reports); });
  return {text + list.end(), kJsonType};
}

HttpResponse api_job(const Question& question) {
  refuse_all_but(std::string(kScopeChoices), question);
  const JobFilter scope =
      question.visit.confined(job_scope_in(question.choices(), question.options.zone));
  const auto records = question.visit.jobs().records_of(valid_utf8(question.rest_of_path), scope);
  return {to_json(records.front(), std::span(records).subspan(1)), kJsonType};
}

HttpResponse api_usage(const Question& question) {
  refuse_all_but(fmt::format("{} q by", kFilterChoices), question);
  Usage usage = question.store().usage(checked_filter(question), usage_keys_in(question.choices()),
                                       question.options.zone);
  usage.tariff = question.options.tariff;
  return {to_json(usage), kJsonType};
}

}  // namespace jobwarden
