#include "analysis/report/json.hpp"
#include "analysis/report/json_parts.hpp"

namespace jobwarden {

using namespace json_parts;

namespace {

Json time_or_null(std::optional<Time> time) { return time ? Json(format_utc(*time)) : Json(); }

void add_standing(const DeviceStanding& device, Json& json) {
  json["heat_c"] = or_null(device.heat_c);
  json["excess_heat_c"] = or_null(device.excess_heat_c);
  json["speed_percent"] = or_null(device.speed_percent);
  json["faults"] = or_null(device.faults);
}

}  // namespace

std::string to_json(const NodeRanking& ranking) {
  Json list = Json::array();
  for (const NodeStanding& node : ranking.nodes) {
    Json& json = list.emplace_back(Json{{"cluster", node.cluster},
                                        {"node", node.name},
                                        {"type", node.type},
                                        {"jobs", node.jobs},
                                        {"failed_jobs", node.failed_jobs},
                                        {"failed_job_ids", node.latest_failed},
                                        {"use_percent", or_null(node.use_percent)},
                                        {"concerns", node.concerns}});
    add_standing(node.whole, json);
    json["gpus"] = Json::array();
    for (const DeviceStanding& gpu : node.gpus)
      add_standing(gpu, json["gpus"].emplace_back(Json{{"gpu", or_null(gpu.gpu)}}));
  }
  return text_of(list);
}

std::string error_json(std::string_view message) { return text_of({{"error", message}}); }

std::string to_json(const Health& health) {
  Json silent = Json::array();
  for (const auto& [node, last] : health.silent_agents)
    silent.push_back({{"node", node}, {"last_sample", time_or_null(last)}});
  Json losses = Json::array();
  for (const auto& [node, samples] : health.losses)
    losses.push_back({{"node", node}, {"samples", samples}});
  Json oldest;
  if (const auto& task = health.oldest_task) {
    oldest = {{"task", task->kind},
              {"job_id", task->job_id},
              {"waiting_s", to_seconds(health.now - task->due)},
              {"error", or_null(task->error)}};
  }
  return text_of({{"ok", health.problems.empty()},
                  {"problems", health.problems},
                  {"time", format_utc(health.now)},
                  {"agents", health.agents},
                  {"silent_agents", silent},
                  {"lost_samples", losses},
                  {"tasks", health.tasks_due},
                  {"oldest_task", oldest},
                  {"last_hook", time_or_null(health.last_hook)},
                  {"last_backfill", time_or_null(health.last_backfill)}});
}

}  // namespace jobwarden
