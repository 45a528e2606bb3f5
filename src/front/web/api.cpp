#include "analysis/report/json.hpp"
#include "base/core/text.hpp"
#include "front/web/views.hpp"

namespace jobwarden {

HttpResponse api_jobs(const Question& question) {
  constexpr std::int64_t kMostAtOnce = 1000;
  constexpr std::int64_t kMostReached = 100'000;
  const std::int64_t limit = question.count("limit", 100, kMostAtOnce);
  const std::int64_t page = question.count("page", 1, kMostReached / limit);
  JobFilter filter = question.filter();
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
  const JobFilter scope =
      question.visit.confined(job_scope_in(question.choices(), question.options.zone));
  const auto records = question.visit.jobs().records_of(valid_utf8(question.rest_of_path), scope);
  return {to_json(records.front(), std::span(records).subspan(1)), kJsonType};
}

HttpResponse api_usage(const Question& question) {
  Usage usage = question.store().usage(question.filter(), usage_keys_in(question.choices()),
                                       question.options.zone);
  usage.tariff = question.options.tariff;
  return {to_json(usage), kJsonType};
}

}  // namespace jobwarden
