#pragma once

#include "app/query/job_choices.hpp"
#include "front/web/http.hpp"
#include "front/web/portal.hpp"

/// Each view answers one path. It throws Failure as not_found, or as refused for a bad question.
namespace jobwarden {

struct Question {
  const PortalOptions& options;
  const Visit& visit;
  Fields query;
  std::string rest_of_path;

  Store& store() const { return visit.jobs().all(); }

  /// The options of `jobs`, from the query.
  Choices choices() const;
  /// With `q`, the search, and held to what the visitor may see.
  JobFilter filter() const;
  /// Throws unless it is a whole number from 1 to `most`.
  std::int64_t count(const std::string& name, std::int64_t usual, std::int64_t most) const;
  /// The record that a job_reference() names, or else the newest with that id.
  JobReport job(const std::string& reference) const;
};

/// Ids are used again, and one job can have many records.
std::string job_reference(const Job& job);

HttpResponse jobs_view(const Question& question);
HttpResponse job_view(const Question& question);
HttpResponse stretch_view(const Question& question);
HttpResponse compare_view(const Question& question);
HttpResponse usage_view(const Question& question);
HttpResponse usage_csv_view(const Question& question);
HttpResponse nodes_view(const Question& question);

HttpResponse api_jobs(const Question& question);
HttpResponse api_job(const Question& question);
HttpResponse api_usage(const Question& question);

constexpr const char* kJsonType = "application/json";

}  // namespace jobwarden
