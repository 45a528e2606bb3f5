#include "analysis/report/json.hpp"
#include "analysis/report/json_parts.hpp"

namespace jobwarden {

using namespace json_parts;

namespace {

Json compared_findings(const Comparison& comparison) {
  const bool is_pair = comparison.jobs.size() == 2;
  Json json = Json::object();
  for (std::size_t job = 0; job < comparison.jobs.size(); ++job)
    json[(is_pair ? "only_" : "") + letter_of(job)] = Json::array();
  if (is_pair) json["both"] = Json::array();
  for (const auto& [rule, have_it] : comparison.findings) {
    if (is_pair && have_it[0] && have_it[1]) {
      json["both"].push_back(rule);
      continue;
    }
    for (std::size_t job = 0; job < have_it.size(); ++job) {
      if (have_it[job]) json[(is_pair ? "only_" : "") + letter_of(job)].push_back(rule);
    }
  }
  return json;
}

}  // namespace

std::string to_json(const Comparison& comparison) {
  const std::size_t jobs = comparison.jobs.size();
  Json json = {{"schema", 1}};
  for (std::size_t job = 0; job < jobs; ++job)
    json[letter_of(job)] = job_json(comparison.jobs[job]);
  json["totals"] = Json::object();
  json["metrics"] = Json::object();
  json["findings"] = compared_findings(comparison);
  for (const Difference& figure : comparison.figures) {
    Json& entry = figure.statistic.empty() ? json["totals"][figure.name]
                                           : json["metrics"][figure.name][figure.statistic];
    entry = {{"unit", figure.unit}};
    for (std::size_t job = 0; job < jobs; ++job) entry[letter_of(job)] = plain(figure.values[job]);
    for (std::size_t job = 1; job < jobs; ++job)
      entry[change_key(job)] = plain(figure.change_percent(job));
    if (!figure.obstacle().empty()) entry["not_comparable"] = figure.obstacle();
  }
  return text_of(json);
}

}  // namespace jobwarden
