#include "analysis/report/json_parts.hpp"

#include <cmath>

#include "model/job/pauses.hpp"

namespace jobwarden::json_parts {

Json plain(std::optional<double> value) {
  if (value && std::abs(*value) < 0x1p53 && *value == std::floor(*value)) {
    return static_cast<std::int64_t>(*value);
  }
  return or_null(value);
}

Json seconds_or_null(std::optional<Duration> time) {
  return time ? Json(to_seconds(*time)) : Json();
}

Json job_json(const Job& job) {
  Json json = {{"id", job.id},
               {"cluster", job.cluster},
               {"user", or_null(job.user)},
               {"project", or_null(job.project)},
               {"nodes", job.nodes},
               {"start", format_utc(job.span.start)},
               {"end", format_utc(job.span.end)},
               {"duration_s", plain(job.seconds())},
               {"state", state_name(job.state)},
               {"exit_code", or_null(job.exit_code)}};
  json["cause"] = nullptr;
  if (const auto& cause = job.fate.cause)
    json["cause"] = {{"kind", cause_name(cause->kind)}, {"text", cause->full_text()}};
  json["retries"] = job.fate.retries;
  if (job.fate.requeues) json["requeues"] = *job.fate.requeues;
  if (job.request.partition) json["partition"] = *job.request.partition;
  if (job.request.submitted) json["submit"] = format_utc(*job.request.submitted);
  if (const auto wait = job.queue_wait()) json["queue_wait_s"] = plain(to_seconds(*wait));
  if (job.name) json["name"] = *job.name;
  if (job.command) json["command"] = *job.command;
  if (job.run) json["run"] = *job.run;
  json["tags"] = job.tags;
  return json;
}

Json checkpoint_json(const Job& job, const GuardHistory& guard) {
  const auto& saved = job.fate.last_checkpoint;
  if (!saved) return nullptr;
  return {{"time", format_utc(saved->time)},
          {"elapsed_s", to_seconds(saved->time - job.span.start)},
          {"path", or_null(saved->path)},
          {"work_after_s", seconds_or_null(unsaved_work(job, guard))}};
}

Json findings_json(const std::vector<Finding>& findings) {
  Json list = Json::array();
  for (const Finding& finding : findings) {
    Json evidence = Json::object();
    for (const auto& [name, value] : finding.evidence) evidence[name] = plain(value);
    list.push_back({{"rule", finding.rule},
                    {"severity", severity_name(finding.severity)},
                    {"message", finding.message},
                    {"action", finding.action},
                    {"evidence", evidence},
                    {"where", finding.where}});
  }
  return list;
}

std::string text_of(const Json& json) {
  // Names come from users' files, in any encoding.
  const std::string text = json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
  // JSON allows U+0080 to U+009F as they are, but a terminal obeys them.
  std::string safe;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\xc2' && static_cast<unsigned char>(text[at + 1]) < 0xa0) {
      safe += fmt::format("\\u{:04x}", static_cast<unsigned char>(text[++at]));
    } else {
      safe += text[at];
    }
  }
  return safe;
}

}  // namespace jobwarden::json_parts
