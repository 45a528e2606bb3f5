#pragma once

#include <nlohmann/json.hpp>

#include "model/job/job_report.hpp"

/// What the JSON documents share. The header is heavy, so this stays within the module.
namespace jobwarden::json_parts {

using Json = nlohmann::ordered_json;

template <class Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json(nullptr);
}

/// 7200, not 7200.0.
Json plain(std::optional<double> value);
Json seconds_or_null(std::optional<Duration> time);

Json job_json(const Job& job);
Json checkpoint_json(const Job& job, const GuardHistory& guard);
Json findings_json(const std::vector<Finding>& findings);

std::string text_of(const Json& json);

}  // namespace jobwarden::json_parts
