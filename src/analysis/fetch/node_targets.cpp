#include "analysis/fetch/node_targets.hpp"

#include <algorithm>

#include "base/core/text.hpp"

namespace jobwarden {
namespace {

constexpr std::string_view kAnyPort = "(:[0-9]+)?";
constexpr std::string_view kAnyAddress = R"((localhost|[0-9.]+|\[.*\]))";

std::string without_domain(const std::string& name) {
  return is_address(name) ? name : name.substr(0, name.find('.'));
}

std::string on_any_port(std::string_view hosts) {
  return matcher("instance", fmt::format("({}){}", hosts, kAnyPort));
}

}  // namespace

NodeTargets::NodeTargets(PrometheusApi& api, std::string node, Span job) : node_(std::move(node)) {
  names_ = node_ == without_domain(node_) ? any_of_these({node_}) + R"((\.[^:]*)?)"
                                          : any_of_these({node_, without_domain(node_)});
  // A job may lie between two scrapes.
  const Span near{job.start - std::chrono::minutes(2), job.end};
  const auto seen = [&](const std::string& matchers) {
    return fmt::format("count by (instance, nodename) (last_over_time({}{}))",
                       api.selector(matchers), range_of(near));
  };
  std::vector<std::string> ways;
  for (const char* label : {"nodename", "Hostname", "hostname", "host"}) {
    ways.push_back(seen(fmt::format(R"(__name__=~"node_uname_info|DCGM_FI_DEV_GPU_TEMP",{},{})",
                                    matcher(label, names_), on_any_port(kAnyAddress))));
  }
  for (const PrometheusSeries& target : or_throw(api.query(join(ways, " or "), near.end))) {
    if (std::ranges::count(addresses_, target.host()) == 0) addresses_.emplace_back(target.host());
  }
  if (addresses_.empty()) return;
  const std::string others =
      fmt::format(R"(__name__="node_uname_info",{},{})", on_any_port(any_of_these(addresses_)),
                  matcher("nodename", names_, "!~"));
  for (const PrometheusSeries& target : or_throw(api.query(seen(others), near.end)))
    shared_addresses_.emplace(target.host());
}

std::string NodeTargets::matchers() const {
  return on_any_port(addresses_.empty() ? names_ : names_ + "|" + any_of_these(addresses_)) +
         (cluster_ ? "," + matcher("cluster", *cluster_, "=") : "");
}

bool NodeTargets::is_named(std::string_view name) const {
  return name == node_ || name == without_domain(node_) || name.starts_with(node_ + ".");
}

bool NodeTargets::owns(const PrometheusSeries& series) const {
  if (is_named(series.node())) return true;
  if (is_loopback(series.host()) && !series.node().empty()) return false;
  // In a container, an exporter's name for its host is the container's, so the address decides.
  return !shared_addresses_.contains(series.host());
}

bool NodeTargets::are_several_machines(const std::vector<PrometheusSeries>& all) const {
  // By metric, then by host and cluster.
  ByName<std::map<std::pair<std::string_view, std::string_view>, Span>> origins;
  for (const PrometheusSeries& series : all) {
    // A node's BMC or its other networks may be targets too.
    if (series.name() == "up") continue;
    const Span span{series.points.front().time, series.points.back().time};
    Span& known = entry(origins, series.name())
                      .try_emplace({series.host(), series.label("cluster")}, span)
                      .first->second;
    known = {std::min(known.start, span.start), std::max(known.end, span.end)};
  }
  const auto differ = [&](const auto& one, const auto& other) {
    const auto& [host, cluster] = one.first;
    const auto& [other_host, other_cluster] = other.first;
    const std::string plain = without_domain(node_);
    return one.second.overlap(other.second) > Duration::zero() &&
           (cluster != other_cluster ||
            (host != other_host && host != plain && other_host != plain));
  };
  return std::ranges::any_of(origins, [&](const auto& metric) {
    return std::ranges::find_first_of(metric.second, metric.second, differ) != metric.second.end();
  });
}

}  // namespace jobwarden
