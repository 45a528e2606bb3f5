#pragma once

#include "model/samples/catalogue.hpp"
#include "model/samples/sample_set.hpp"

namespace jobwarden {

/// Gauges in Prometheus's text format, with its conventions for names and units.
class Exposition {
 public:
  /// One whose value is empty is left out.
  using Labels = ByName<std::string>;

  /// `prefix` goes between "jobwarden_" and the metric's name.
  void add(const Metric& metric, std::string_view prefix, const Labels& labels, double value);
  void add(std::string_view name, std::string_view help, const Labels& labels, double value);

  std::string text() const;

 private:
  struct Family {
    std::string help;
    ByName<double> by_labels;
  };

  ByName<Family> families_;
};

}  // namespace jobwarden
