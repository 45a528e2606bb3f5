#pragma once

#include "analysis/import/labelled_line.hpp"
#include "model/samples/sample_set.hpp"

/// Prometheus's text, and the answers of its query API.
namespace jobwarden {

class Input;
class LabelledReader;

bool is_prometheus_line(std::string_view line);
std::unique_ptr<LabelledFormat> prometheus_format();

/// By the start of a JSON document.
bool is_prometheus_answer(std::string_view start);
/// One or more. Returns their warnings. Throws Failure.
std::vector<std::string> read_prometheus_answers(Input& input, LabelledReader& reader);

bool is_loopback(std::string_view host);
/// Whether it is an IP address or `localhost`, which do not say what a node is called.
bool is_address(std::string_view host);
/// Prometheus keeps milliseconds.
Time time_of_sample(double seconds);

struct PrometheusSeries {
  struct Point {
    Time time;
    std::string value;
  };

  /// Empty if it has none.
  std::string_view label(std::string_view key) const;
  std::string_view name() const { return label("__name__"); }
  /// Its `instance` without the port.
  std::string_view host() const;
  /// The host, or else what its labels call the node. Empty if nothing does.
  std::string_view node() const;

  ByName<std::string> labels;
  std::vector<Point> points;
};

/// What answers say beside their series.
struct PrometheusVerdict {
  std::optional<std::string> error;
  std::string error_type;
  std::vector<std::string> warnings;  ///< Each means that samples may be missing.
};

/// Throws Failure if the input is not made of answers.
PrometheusVerdict read_prometheus_series(Input& input,
                                         const std::function<void(PrometheusSeries)>& visit);
void add_series(const PrometheusSeries& series, std::string_view node, LabelledReader& reader,
                const std::string& file);

}  // namespace jobwarden
