#pragma once

#include "analysis/fetch/http_client.hpp"
#include "analysis/import/prometheus.hpp"

namespace jobwarden {

struct PrometheusSettings {
  HttpServer server;
  std::string labels;  ///< Matchers that every series must meet, as in `cluster="a"`.
};

/// Prometheus's query API. It gives a whole answer or an error, never a part. What may pass is
/// tried again; an error of the kind `refused` means that less should be asked for at once.
class PrometheusApi {
 public:
  using Answer = Result<std::vector<PrometheusSeries>>;

  /// Throws Failure, but does not connect yet.
  explicit PrometheusApi(const PrometheusSettings& settings);

  /// With the site's labels beside these matchers.
  std::string selector(std::string_view matchers) const;

  Answer query(const std::string& expression, Time time);
  /// At the span's end, and at each step before it.
  Answer query_range(const std::string& expression, Span span, std::chrono::seconds step);
  /// Those after the span's start, so that no two neighbouring spans have the same.
  Answer stored_samples(std::string_view matchers, Span span);

  /// Whether a target that matches was scraped in that time, or found down. Throws Failure.
  bool has_scraped(std::string_view matchers, Span span);
  /// Whether it has anything from after that time. Throws Failure.
  bool has_caught_up_with(Time time);
  /// Whether it has anything from just before that time. Throws Failure.
  bool reaches_back_to(Time time);

 private:
  Answer ask(std::string_view path, const HttpClient::Form& form);

  HttpClient client_;
  std::string labels_;
  Error outage_{""};
  Duration outage_until_{};
};

/// A regular expression for just these texts.
std::string any_of_these(const std::vector<std::string>& texts);
/// `label=~"pattern"`, or another comparison.
std::string matcher(std::string_view label, std::string_view pattern, std::string_view how = "=~");
/// As "[600s]", rounded up.
std::string range_of(Span span);

}  // namespace jobwarden
