#include "analysis/report/json.hpp"
#include "analysis/report/json_parts.hpp"

namespace jobwarden {

using namespace json_parts;

namespace {

Json in_gigabytes(std::optional<double> bytes) { return bytes ? Json(*bytes / 1e9) : Json(); }

Json standing_json(const Standing& standing) {
  return {{"doing", doing_name(standing.doing)},
          {"why", standing.why.empty() ? Json() : Json(standing.why)},
          {"frozen", standing.is_frozen}};
}

Json watched_json(const WatchedJob& watched) {
  const RunStatus& lead = watched.lead();
  Job job = lead.job;
  job.state = JobState::running;
  job.fate.cause.reset();
  job.nodes.clear();
  Json tasks = Json::array();
  Json gpus = Json::array();
  for (const RunStatus& task : watched.tasks) {
    const std::string node = task.job.nodes.empty() ? "" : task.job.nodes.front();
    if (std::ranges::count(job.nodes, node) == 0) job.nodes.push_back(node);
    job.fate.fill_in({.last_checkpoint = task.job.fate.last_checkpoint});
    tasks.push_back(standing_json(task.standing));
    tasks.back()["node"] = node;
    for (const GpuStatus& gpu : task.gpus) {
      gpus.push_back({{"node", node},
                      {"gpu", gpu.id},
                      {"temp_c", plain(newest_of(gpu.temperature_c))},
                      {"pause_threshold_c", plain(gpu.pause_c)},
                      {"utilization_percent", plain(newest_of(gpu.use_percent))},
                      {"power_w", plain(newest_of(gpu.power_w))},
                      {"power_limit_w", plain(gpu.power_limit_w)},
                      {"memory_used_gb", in_gigabytes(newest_of(gpu.memory_bytes))},
                      {"memory_total_gb", in_gigabytes(gpu.memory_total_bytes)}});
    }
  }
  Json json = {{"job", job_json(job)}};
  json["job"]["last_checkpoint"] = checkpoint_json(job, {});
  // Only the guard's history, which a status lacks, tells work from pauses.
  if (job.fate.last_checkpoint) json["job"]["last_checkpoint"]["work_after_s"] = nullptr;
  json.update(standing_json(lead.standing));
  const RunStatus& counting = watched.furthest();
  json.update({{"silent_s", seconds_or_null(watched.silent_for)},
               {"step", plain(counting.step)},
               {"steps_per_s", plain(counting.steps_per_s)},
               {"loss", plain(counting.loss)},
               {"time_left_s", seconds_or_null(lead.time_left())},
               {"gpus", gpus},
               {"tasks", tasks},
               {"findings", findings_json(watched.findings)}});
  return json;
}

}  // namespace

std::string to_json(std::span<const WatchedJob> jobs) {
  Json list = Json::array();
  for (const WatchedJob& job : jobs) list.push_back(watched_json(job));
  return text_of(list);
}

}  // namespace jobwarden
