#pragma once

#include "analysis/fetch/prometheus_api.hpp"

namespace jobwarden {

/// Which of Prometheus's series are those of a node that a scheduler names.
class NodeTargets {
 public:
  /// Looks for targets that are known only by their address. Throws Failure.
  NodeTargets(PrometheusApi& api, std::string node, Span job);

  /// They may select more than owns() accepts.
  std::string matchers() const;
  bool owns(const PrometheusSeries& series) const;

  /// From now on, only the series that have this as their label `cluster`.
  void narrow_to(const std::string& cluster) { cluster_ = cluster; }

  /// Whether two machines give the same metric at the same time.
  bool are_several_machines(const std::vector<PrometheusSeries>& all) const;

 private:
  bool is_named(std::string_view name) const;

  std::string node_;
  std::string names_;  // A pattern.
  std::vector<std::string> addresses_;
  std::set<std::string, std::less<>> shared_addresses_;  // As every node may be `localhost`.
  std::optional<std::string> cluster_;
};

}  // namespace jobwarden
