#include "base/core/text.hpp"
#include "base/os/environment.hpp"
#include "cluster/agent/agent.hpp"
#include "front/cli/cluster_settings.hpp"
#include "front/cli/commands.hpp"
#include "front/cli/measuring_settings.hpp"
#include "front/cli/output.hpp"

namespace jobwarden {
namespace {

Result<GpuOrder> parse_gpu_order(std::string_view text) {
  if (const auto order = gpu_order_name.parse(text)) return *order;
  return because("expected pci or minor, found {}", excerpt(text));
}

std::optional<TextfileOptions> textfile_from(const Settings& settings) {
  const auto folder = settings.text("textfile-dir");
  const double base_power_w = aggregate_options_from(settings).base_power_w;
  if (!folder) return std::nullopt;
  const auto of_type = settings.node_types()
                           .type_of({settings.text("node").value_or(short_host_name())})
                           .base_power_w;
  return TextfileOptions{*folder, &settings.catalogue(), of_type.value_or(base_power_w)};
}

}  // namespace

int agent_command(const Settings& settings, const Operands& /*none*/) {
  using namespace std::chrono_literals;
  const NodeSampling sampling{.node = settings.text("node").value_or(short_host_name()),
                              .cluster = settings.text("cluster"),
                              .sysroot = settings.text("sysroot").value_or("/"),
                              .site_counters = settings.catalogue().site_counters(),
                              .step = settings.seconds("sample-interval-seconds").value_or(60s),
                              .gpu_order = settings.parsed("gpu-order", parse_gpu_order)};
  run_agent({.sampling = sampling,
             .node_is_given = settings.has("node"),
             .store = cluster_store_from(settings),
             .spool = HostSpool::for_writing(settings.text("spool-dir")),
             .flush_interval = settings.seconds("flush-interval-seconds").value_or(60s),
             .spool_cap =
                 static_cast<std::uint64_t>(settings.positive("max-spool-mb").value_or(256) * 1e6),
             .lends_counters = !settings.is_on("keep-counters"),
             .caps_power = settings.is_on("allow-power-cap"),
             .textfile = textfile_from(settings),
             .log = log_line});
  return 0;
}

}  // namespace jobwarden
