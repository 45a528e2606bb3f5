#pragma once

#include "analysis/import/prometheus.hpp"
#include "model/samples/catalogue.hpp"

namespace jobwarden {

inline constexpr std::string_view kCpusOfCgroup = "cgroup_cpus";
inline constexpr std::string_view kJobOfGpu = "nvidia_gpu_jobId";

/// What a node's exporters say of its jobs, by the ids that they use.
struct NodeTenancy {
  /// The GPU at each position, in the order of their numbers. Each MIG instance has a position.
  std::vector<std::string> gpu_places;
  /// Those that have another number by PCI address than as /dev/nvidiaN.
  std::set<std::string> gpus_out_of_order;
  ByName<std::set<std::size_t>> places_of_job;
  ByName<int> cpus_of_job;  ///< In its cgroup.

  /// Of the job that has any of these ids.
  std::set<std::size_t> places_of(const std::vector<std::string>& ids) const;
  int cpus_of(const std::vector<std::string>& ids) const;
};

/// Gathers that from a node's series.
class TenancyReader {
 public:
  TenancyReader(const Catalogue& catalogue, Span job) : catalogue_(catalogue), job_(job) {}

  /// Two exporters may number the GPUs differently, so this takes out the GPUs' series of all but
  /// one.
  void read(std::vector<PrometheusSeries>& page);
  NodeTenancy finish() const;

 private:
  using Place = std::pair<std::string, std::string>;  // A GPU, and its MIG instance if any.

  /// The label that names the GPU; empty if the series is of none.
  std::string gpu_label_of(const PrometheusSeries& series) const;
  void read_gpu(const PrometheusSeries& series, const std::string& label);
  void read_cgroup(const PrometheusSeries& series);

  const Catalogue& catalogue_;
  Span job_;
  std::string gpu_label_;  // That of the exporter that counts.
  std::set<Place> places_;
  std::set<Place> places_in_job_;
  ByName<std::set<Place>> places_of_job_;
  NodeTenancy tenancy_;
};

}  // namespace jobwarden
