#include "app/query/job_choices.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/calendar/parse_time.hpp"
#include "base/core/host_list.hpp"
#include "base/core/text.hpp"
#include "base/core/units.hpp"

namespace jobwarden {
namespace {

/// `parse` takes the text and returns a Result.
template <class Parse>
auto chosen(const Choices& choices, std::string_view name, Parse parse) {
  using Value = typename std::invoke_result_t<Parse, std::string_view>::value_type;
  const auto choice = choices(name);
  if (!choice) return std::optional<Value>();
  auto value = parse(std::string_view(choice->text));
  if (!value) throw Failure(ErrorKind::refused, "{}: {}", choice->origin, value.error().message);
  return std::optional<Value>(*std::move(value));
}

std::optional<std::string> chosen_text(const Choices& choices, std::string_view name) {
  return chosen(choices, name, [](std::string_view text) -> Result<std::string> {
    if (text.empty()) return because("must not be empty");
    return std::string(text);
  });
}

Result<JobState> parse_job_state(std::string_view text) {
  if (const auto state = state_name.parse(text)) return *state;
  return because("expected one of {}, found {}",
                 join({state_name.names.begin(), state_name.names.end()}, ", "), excerpt(text));
}

Result<JobFigure> parse_figure(std::string_view text, const Catalogue& catalogue) {
  text = trim(text);
  if (text.empty()) return because("expected the name of a field or a metric");
  if (const auto field = job_field_name.parse(text)) return JobFigure{field};
  JobFigure figure{.metric = std::string(text)};
  if (const auto parts = metric_and_statistic(text))
    figure = {.metric = std::string(parts->first), .statistic = parts->second};
  const Metric* metric = catalogue.find(figure.metric);
  if (metric != nullptr && figure.statistic != Statistic::coverage)
    figure.divisor = unit_factor(metric->json_unit, metric->unit).value_or(1);
  return figure;
}

Result<JobCondition> parse_condition(std::string_view text, const Catalogue& catalogue) {
  const std::size_t at = std::min(text.find_first_of("<>=!"), text.size());
  const std::size_t end = std::min(text.find_first_not_of("<>=!", at), text.size());
  const auto relation = relation_name.parse(text.substr(at, end - at));
  const auto value = parse_number<double>(trim(text.substr(end)));
  const auto figure = parse_figure(text.substr(0, at), catalogue);
  if (!figure || !figure->is_number() || !relation || !value || !std::isfinite(*value))
    return because("expected a test of a number, such as 'ipc<0.5', found {}", excerpt(text));
  return JobCondition{*figure, *relation, *value};
}

Result<std::vector<std::string>> parse_chosen_nodes(std::string_view list) {
  constexpr std::size_t kMostNodes = 20'000;
  if (count_hosts(list).value_or(0) > kMostNodes)
    return because("at most {} nodes can be chosen", kMostNodes);
  return expand_host_list(list);
}

Result<UsageKeys> parse_usage_keys(std::string_view list) {
  UsageKeys keys;
  for (const auto item : split(list, ',')) {
    const auto key = usage_key_name.parse(trim(item));
    if (!key)
      return because("expected some of {}, found {}", fmt::join(usage_key_name.names, ", "),
                     excerpt(item));
    if (std::ranges::count(keys, *key) == 0) keys.push_back(*key);
  }
  return keys;
}

Result<std::vector<JobCondition>> parse_conditions(std::string_view list,
                                                   const Catalogue& catalogue) {
  std::vector<JobCondition> conditions;
  for (const auto text : split(list, ',')) {
    const auto condition = parse_condition(text, catalogue);
    if (!condition) return tl::unexpected(condition.error());
    conditions.push_back(*condition);
  }
  return conditions;
}

void add_finding(const std::optional<std::string>& rule, JobFilter& filter) {
  if (rule != "any" && rule != "none") {
    filter.finding = rule;
    return;
  }
  filter.conditions.push_back(
      {{JobField::findings}, rule == "any" ? Relation::greater : Relation::equal, 0});
}

}  // namespace

JobFilter job_scope_in(const Choices& choices, const TimeZone& zone) {
  const auto time = [&](std::string_view text) { return parse_time(text, zone); };
  JobFilter scope{.cluster = chosen_text(choices, "cluster"),
                  .since = chosen(choices, "start", time),
                  .until = chosen(choices, "end", time)};
  if (scope.since && scope.until && scope.since > scope.until)
    throw Failure(ErrorKind::refused, "--start is after --end");
  return scope;
}

JobFilter job_filter_in(const Choices& choices, const Catalogue& catalogue, const TimeZone& zone) {
  JobFilter filter = job_scope_in(choices, zone);
  filter.user = chosen_text(choices, "user");
  filter.project = chosen_text(choices, "project");
  filter.partition = chosen_text(choices, "partition");
  filter.nodes = chosen(choices, "nodes", parse_chosen_nodes).value_or(filter.nodes);
  filter.state = chosen(choices, "state", parse_job_state);
  const std::string tags = chosen_text(choices, "tag").value_or("");
  for (const auto tag : split(tags, '\n')) {
    if (!tag.empty()) filter.tags.emplace_back(tag);
  }
  filter.conditions = chosen(choices, "where", [&](std::string_view list) {
                        return parse_conditions(list, catalogue);
                      }).value_or(filter.conditions);
  add_finding(chosen_text(choices, "finding"), filter);
  filter.order = chosen(choices, "sort", [&](std::string_view text) {
                   return parse_figure(text, catalogue);
                 }).value_or(filter.order);
  const bool by_text = filter.order.field && *filter.order.field < JobField::start;
  filter.ascending = by_text != choices("reverse").has_value();
  return filter;
}

UsageKeys usage_keys_in(const Choices& choices) {
  return chosen(choices, "by", parse_usage_keys).value_or(UsageKeys{UsageKey::user});
}

std::vector<JobFigure> figures_to_show(const JobFilter& filter,
                                       std::initializer_list<JobField> listed) {
  std::vector<JobFigure> figures;
  const auto add = [&](const JobFigure& figure) {
    if (figure.is_number() && std::ranges::count(figures, figure) == 0 &&
        (!figure.field || std::ranges::count(listed, *figure.field) == 0)) {
      figures.push_back(figure);
    }
  };
  add(filter.order);
  for (const JobCondition& condition : filter.conditions) add(condition.figure);
  return figures;
}

std::vector<std::string> mistyped_names(const JobFilter& filter, const Catalogue& catalogue,
                                        const Rules& rules, Store& store) {
  const auto no_job_has = [&](JobFilter any) {
    any.viewer = filter.viewer;
    any.limit = 1;
    return store.search(any).empty();
  };
  std::vector<std::string> complaints;
  for (const JobFigure& figure : figures_to_show(filter, {})) {
    const JobCondition is_there{
        {.metric = figure.metric}, Relation::greater, std::numeric_limits<double>::lowest()};
    if (!figure.field && catalogue.find(figure.metric) == nullptr &&
        no_job_has({.conditions = {is_there}}))
      complaints.push_back(excerpt(figure.metric) +
                           " is neither a field nor a metric of the catalogue");
  }
  if (filter.finding && std::ranges::count(rules.list, *filter.finding, &Rule::name) == 0 &&
      no_job_has({.finding = filter.finding}))
    complaints.push_back(excerpt(*filter.finding) + " is not a rule");
  return complaints;
}

std::string figure_name(const JobFigure& figure) {
  if (figure.field) return std::string(job_field_name(*figure.field));
  if (figure.statistic == Statistic::median_avg) return figure.metric;
  return fmt::format("{}.{}", figure.metric, statistic_name(figure.statistic));
}

std::string figure_unit(const JobFigure& figure, const Catalogue& catalogue) {
  const Metric* metric = catalogue.find(figure.metric);
  const bool none =
      metric == nullptr || metric->json_unit == "1" || figure.statistic == Statistic::coverage;
  return none ? "" : metric->json_unit;
}

}  // namespace jobwarden
