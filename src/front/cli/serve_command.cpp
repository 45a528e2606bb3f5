#include <mutex>

#include "app/run/run_stretch.hpp"
#include "app/run/unfinished_runs.hpp"
#include "base/core/text.hpp"
#include "cluster/worker/job_aggregation.hpp"
#include "front/cli/cluster_settings.hpp"
#include "front/cli/commands.hpp"
#include "front/cli/job_choice.hpp"
#include "front/cli/measuring_settings.hpp"
#include "front/cli/output.hpp"
#include "front/web/portal.hpp"
#include "storage/cluster_store/requests.hpp"

namespace jobwarden {
namespace {

Result<std::uint16_t> parse_port(std::string_view text) {
  if (const auto port = parse_number<std::uint16_t>(trim(text))) return *port;
  return because("expected a port from 0 to 65535, found {}", excerpt(text));
}

std::optional<ProxyOptions> proxy_from(const Settings& settings) {
  const auto socket = settings.text("socket");
  const auto header = settings.text("user-header");
  if (!socket && settings.text_for_this_call("user-header"))
    throw Failure("--user-header needs --socket: on a port, anybody could send that header");
  if (!socket) return std::nullopt;
  if (!header) throw Failure("--socket needs --user-header, in which the proxy names the user");
  if (settings.text_for_this_call("port")) throw Failure("give either --socket or --port");
  ProxyOptions proxy{*socket, *header};
  const std::string auditors = settings.text("auditors").value_or("");
  for (const auto name : split(auditors, ',')) {
    if (!trim(name).empty()) proxy.auditors.emplace(trim(name));
  }
  return proxy;
}

std::optional<JobReport> finer_figures(const StoreLocation& store, const AggregateOptions& options,
                                       const Visit& visit, const Job& job, Span stretch) {
  auto report = stretch_of_run(store.spool_folder(), job, stretch, options);
  if (report) return report;
  visit.in_cluster_store([&](SqlConnection& database) {
    const auto key = scheduled_key_of(database, job);
    if (key != 0 &&
        database.integer("SELECT has_table_privilege('job_allocation', 'SELECT')::int") != 0)
      report = stretch_of_scheduled_job(dynamic_cast<PostgresConnection&>(database), key, stretch,
                                        options);
  });
  return report;
}

}  // namespace

int serve_command(const Settings& settings, const Operands& /*none*/) {
  const StoreLocation store = or_throw(StoreLocation::resolve(settings.text("store")));
  AggregateOptions aggregate = aggregate_options_from(settings);
  aggregate.bucket.reset();
  const RunRecovery looking{settings.catalogue(), settings.rules(),
                            [](const std::string& /*warning*/) {}, &settings.node_types(), true};
  std::mutex one_at_a_time;  // A run's readings are held in memory.
  run_portal(
      {.store = store,
       .catalogue = settings.catalogue(),
       .rules = settings.rules(),
       .node_types = settings.node_types(),
       .zone = settings.zone(),
       .tariff = tariff_from(settings),
       .health = health_options_from(settings),
       .port = settings.parsed("port", parse_port),
       .proxy = proxy_from(settings),
       .unsaved_runs =
           [&] {
             const std::lock_guard turn(one_at_a_time);
             return recover_runs(looking, store, std::nullopt);
           },
       .stretch_of = std::bind_front(finer_figures, std::cref(store), std::cref(aggregate)),
       .announce = [](const std::string& address) { or_throw(write_output("-", address + "\n")); },
       .log = log_line});
  return 0;
}

}  // namespace jobwarden
