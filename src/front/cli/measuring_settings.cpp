#include "front/cli/measuring_settings.hpp"

#include "base/core/host_list.hpp"
#include "base/core/text.hpp"
#include "base/os/environment.hpp"
#include "front/cli/output.hpp"

namespace jobwarden {
namespace {

std::size_t memory_cap(const Settings& settings) {
  constexpr double kLeast = 100;
  const double megabytes = settings.positive("max-memory-mb").value_or(256);
  if (megabytes < kLeast) throw Failure("--max-memory-mb must be at least {}", kLeast);
  return static_cast<std::size_t>(megabytes * 1e6);
}

std::vector<std::string> regions_in(const Settings& settings) {
  const auto list = settings.text("regions");
  if (!list) return {};
  std::vector<std::string> regions;
  for (const auto name : split(*list, ',')) regions.emplace_back(trim(name));
  return regions;
}

}  // namespace

AggregateOptions aggregate_options_from(const Settings& settings) {
  AggregateOptions options{.bucket = settings.seconds("bucket-seconds"),
                           .catalogue = &settings.catalogue(),
                           .restart = from_seconds(settings.rules().sufficiency.restart_seconds),
                           .threads = useful_threads(),
                           .node_types = &settings.node_types()};
  options.base_power_w = settings.non_negative("base-power-w").value_or(options.base_power_w);
  options.base_power_is_stated = settings.has("base-power-w");
  return options;
}

FindingOptions finding_options_from(const Settings& settings) {
  return {&settings.rules(),
          {settings.positive("peak-gflops"), settings.positive("peak-memory-gb-s")}};
}

RecordingRequest recording_request_from(const Settings& settings, const Operands& paths,
                                        ProgressLine& progress) {
  const auto start = settings.time("start");
  const auto end = settings.time("end");
  if (start && end && *start > *end) throw Failure("--start is after --end");
  RecordingRequest request{{paths.begin(), paths.end()}, {settings.catalogue()}};
  request.job_id = settings.text("job-id");
  request.nodes = settings.parsed("nodes", expand_host_list);
  request.start = start;
  request.end = end;
  request.labels = {settings.text_for_this_call("cluster"), settings.text_for_this_call("user"),
                    settings.text_for_this_call("project")};
  request.usual_labels = {settings.text("cluster"), settings.text("user"),
                          settings.text("project")};
  request.aggregate = aggregate_options_from(settings);
  request.findings = finding_options_from(settings);

  ReadOptions& reading = request.reading;
  reading.zone = settings.zone();
  if (request.nodes && request.nodes->size() == 1) reading.node = request.nodes->front();
  reading.start = start;
  reading.end = end;
  reading.regions = regions_in(settings);
  reading.progress = std::bind_front(&ProgressLine::show, &progress);
  reading.resources = {useful_threads(), memory_cap(settings), settings.has("max-memory-mb")};
  reading.columns = settings.parsed("column", parse_columns).value_or(std::vector<ColumnMeaning>());
  if (settings.has("html")) request.one_job_because = "--html shows one job";
  if (request.job_id) request.one_job_because = "--job-id names one job";
  return request;
}

}  // namespace jobwarden
