#include <algorithm>

#include "base/core/text.hpp"
#include "front/web/views.hpp"

namespace jobwarden {
namespace {

std::int64_t microseconds_of(Time time) {
  return std::chrono::floor<std::chrono::microseconds>(time).time_since_epoch().count();
}

/// A whole id means that job, and is found without reading the others.
void add_search(const std::string& text, const Question& question, JobFilter& filter) {
  const bool is_an_id =
      !question.store().search(question.visit.confined({.id = text, .limit = 1})).empty();
  (is_an_id ? filter.id : filter.text) = text;
}

}  // namespace

std::string job_reference(const Job& job) {
  return fmt::format("{}@{}@{}", job.id, microseconds_of(job.span.start), job.cluster);
}

Choices Question::choices() const {
  return [this](std::string_view name) -> std::optional<Choice> {
    const auto values = query.all(name);
    if (values.empty()) return std::nullopt;
    if (name == "reverse" && (values.back() == "0" || values.back() == "false"))
      return std::nullopt;
    return Choice{valid_utf8(name == "tag" ? join(values, "\n") : values.back()),
                  std::string(name)};
  };
}

JobFilter Question::filter() const {
  JobFilter chosen = visit.confined(job_filter_in(choices(), options.catalogue, options.zone));
  const std::string search = valid_utf8(trim(query.last("q").value_or("")));
  if (!search.empty()) add_search(search, *this, chosen);
  return chosen;
}

std::int64_t Question::count(const std::string& name, std::int64_t usual, std::int64_t most) const {
  const auto text = query.last(name);
  const std::int64_t number = text ? parse_number<std::int64_t>(*text).value_or(0) : usual;
  if (number < 1 || number > most)
    throw Failure(ErrorKind::refused, "{}: expected a whole number from 1 to {}", name, most);
  return number;
}

JobReport Question::job(const std::string& reference) const {
  const std::string text = valid_utf8(reference);
  const auto parts = split(text, '@');
  const auto microseconds =
      parts.size() < 3 ? std::nullopt : parse_number<std::int64_t>(parts[parts.size() - 2]);
  if (!microseconds || *microseconds < 0 || *microseconds > microseconds_of(kPlausibleTimes.end))
    return visit.jobs().records_of(text, visit.confined({})).front();

  // The scheduler's log may have corrected the start since the link was made.
  constexpr Duration kCorrection = std::chrono::minutes(5);
  const Time start{std::chrono::microseconds(*microseconds)};
  const auto found = store().search(
      visit.confined({.id = std::string(text.data(), parts[parts.size() - 2].data() - 1),
                      .cluster = std::string(parts.back()),
                      .since = start - kCorrection,
                      .until = start + kCorrection}));
  const auto nearest = std::ranges::min_element(
      found, {}, [&](const FoundJob& one) { return std::chrono::abs(one.start - start); });
  auto reports = nearest == found.end() ? std::map<std::int64_t, JobReport>()
                                        : store().reports({&nearest->key, 1}, Detail::with_plots);
  if (reports.empty()) throw Failure(ErrorKind::not_found, "no such job");
  return std::move(reports.begin()->second);
}

}  // namespace jobwarden
