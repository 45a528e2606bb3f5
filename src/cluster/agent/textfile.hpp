#pragma once

#include "cluster/agent/exposition.hpp"
#include "model/spool/spool_format.hpp"
#include "storage/shipping/host_spool.hpp"

namespace jobwarden {

struct TextfileOptions {
  Path folder;
  const Catalogue* catalogue = nullptr;
  double base_power_w = 0;
};

/// The metrics of the latest sample interval, as a file for node_exporter's textfile collector.
/// The file goes with this, so that no stale figure is scraped.
class Textfile {
 public:
  /// Throws Failure if the folder cannot be written to.
  Textfile(TextfileOptions options, HostSpool spool, Log log);
  Textfile(const Textfile&) = delete;
  Textfile& operator=(const Textfile&) = delete;
  ~Textfile();

  /// The node's round, then one for each job.
  void update(const std::vector<NodeRound>& rounds);

 private:
  using Visit = std::function<void(const Metric&, std::string_view id, double value)>;

  Path path() const { return options_.folder / "jobwarden.prom"; }
  Result<void> write(std::string_view text) const;
  /// Of all CPUs together, or of just these.
  void for_each_value(const NodeRound& now, const std::set<int>* cpus, const Visit& visit) const;
  void add_job(const NodeRound& node, const NodeRound& job, const std::string& id, bool is_alone,
               Exposition& out) const;

  TextfileOptions options_;
  HostSpool spool_;
  Log log_;
  std::vector<NodeRound> before_;
  std::string problem_;
};

}  // namespace jobwarden
