#pragma once

#include "cluster/worker/prometheus_nodes.hpp"
#include "front/cli/settings.hpp"

namespace jobwarden {

/// Nothing without --prometheus.
inline std::optional<PrometheusSettings> prometheus_from(const Settings& settings) {
  const auto url = settings.parsed("prometheus", parse_server_url);
  const auto headers = settings.text("prometheus-headers");
  const auto authority = settings.text("prometheus-ca");
  const auto labels = settings.text("prometheus-labels");
  if (!url) return std::nullopt;
  return PrometheusSettings{{*url, headers, authority}, labels.value_or("")};
}

/// Null without --prometheus. It refers to `settings`.
inline std::shared_ptr<PrometheusSource> prometheus_source_from(const Settings& settings) {
  const auto server = prometheus_from(settings);
  if (!server) return nullptr;
  return std::make_shared<PrometheusSource>(
      PrometheusSource{PrometheusApi(*server), settings.catalogue()});
}

}  // namespace jobwarden
