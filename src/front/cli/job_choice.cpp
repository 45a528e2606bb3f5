#include "front/cli/job_choice.hpp"

#include <cmath>
#include <fmt/ranges.h>

#include "base/core/host_list.hpp"
#include "base/core/text.hpp"
#include "base/core/units.hpp"

namespace jobwarden {
namespace {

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
    if (!key) return because("expected some of {}, found {}", fmt::join(usage_key_name.names, ", "), excerpt(item));
    if (std::ranges::count(keys, *key) == 0) keys.push_back(*key);
  }
  return keys;
}

void add_finding(const Settings& settings, JobFilter& filter) {
  const auto rule = settings.text_for_this_call("finding");
  if (rule != "any" && rule != "none") {
    filter.finding = rule;
    return;
  }
  filter.conditions.push_back(
      {{JobField::findings}, rule == "any" ? Relation::greater : Relation::equal, 0});
}

}  // namespace

JobFilter job_scope_from(const Settings& settings) {
  JobFilter scope{.cluster = settings.text_for_this_call("cluster"),
                  .since = settings.time("start"),
                  .until = settings.time("end")};
  if (scope.since && scope.until && scope.since > scope.until)
    throw Failure("--start is after --end");
  return scope;
}

JobFilter job_filter_from(const Settings& settings) {
  const Catalogue& catalogue = settings.catalogue();
  JobFilter filter = job_scope_from(settings);
  filter.user = settings.text_for_this_call("user");
  filter.project = settings.text_for_this_call("project");
  filter.partition = settings.text_for_this_call("partition");
  if (settings.text_for_this_call("nodes"))
    filter.nodes = settings.parsed("nodes", parse_chosen_nodes).value_or(filter.nodes);
  filter.state = settings.parsed("state", parse_job_state);
  const std::string tags = settings.text_for_this_call("tag").value_or("");
  for (const auto tag : split(tags, '\n')) {
    if (!tag.empty()) filter.tags.emplace_back(tag);
  }
  filter.limit = settings.count("limit");
  settings.parsed("where", [&](std::string_view list) -> Result<bool> {
    for (const auto text : split(list, ',')) {
      const auto condition = parse_condition(text, catalogue);
      if (!condition) return tl::unexpected(condition.error());
      filter.conditions.push_back(*condition);
    }
    return true;
  });
  add_finding(settings, filter);
  filter.order =
      settings.parsed("sort", [&](std::string_view text) { return parse_figure(text, catalogue); })
          .value_or(filter.order);
  const bool by_text = filter.order.field && *filter.order.field < JobField::start;
  filter.ascending = by_text != settings.is_on("reverse");
  return filter;
}

UsageKeys usage_keys_from(const Settings& settings) {
  return settings.parsed("by", parse_usage_keys).value_or(UsageKeys{UsageKey::user});
}

Tariff tariff_from(const Settings& settings) {
  const Tariff tariff{settings.positive("pue"), settings.non_negative("co2-g-per-kwh"), settings.non_negative("price-per-kwh")};
  if (tariff.pue.value_or(1) < 1) throw Failure("pue cannot be below 1, since it includes the nodes' own energy");
  return tariff;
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
