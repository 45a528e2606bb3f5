#include "base/core/host_list.hpp"
#include "base/core/text.hpp"
#include "base/os/clock.hpp"
#include "cluster/agent/job_notes.hpp"
#include "cluster/scheduler/environment.hpp"
#include "cluster/scheduler/outcome.hpp"
#include "front/cli/cluster_settings.hpp"
#include "front/cli/commands.hpp"
#include "front/cli/output.hpp"

namespace jobwarden {
namespace {

Result<std::string> checked_gpus(std::string_view list) {
  const auto is_index = [](std::string_view item) {
    return parse_number<unsigned>(trim(item)).has_value();
  };
  if (list == "none" || std::ranges::all_of(split(list, ','), is_index)) return std::string(list);
  return because("expected indices such as 0,1, or none, found {}", excerpt(list));
}

/// The scheduler's variables, and the options over them.
JobNotice hook_notice(const Settings& settings) {
  JobNotice notice = notice_from_environment();
  if (const auto id = settings.text("job-id"); id && id != notice.scheduler_id && id != notice.id)
    notice = {.cluster = notice.cluster, .scheduler_id = *id};
  if (notice.scheduler_id.empty()) throw Failure("there is no scheduler's job here; give --job-id");
  notice.cluster = cluster_from(settings, notice.cluster);
  if (const auto user = settings.text_for_this_call("user")) notice.user = user;
  if (const auto project = settings.text_for_this_call("project")) notice.project = project;
  if (const auto name = settings.text_for_this_call("job-name")) notice.name = name;
  if (settings.parsed("nodes", expand_host_list)) {
    notice.nodes = settings.text("nodes").value_or("");
    notice.cpus_per_node.clear();
  }
  // A config file's node is the agent's, and does not make this a node's hook.
  notice.node = settings.text_for_this_call("node").value_or(notice.node);
  Request given{.partition = settings.text_for_this_call("partition"),
                .submitted = settings.time("submit-time"),
                .gpus = settings.count("job-gpus"),
                .time = settings.seconds("job-time-seconds")};
  if (const auto gigabytes = settings.positive("job-memory-gb"))
    given.memory_bytes = *gigabytes * 1e9;
  given.fill_in(notice.request);
  notice.request = given;
  notice.node_cpus = settings.count("node-cpus");
  notice.gpu_count = settings.count("job-gpus");
  if (const auto indices = settings.parsed("node-gpus", checked_gpus)) {
    notice.node_gpus = *indices;
    notice.gpus_by_position = false;
  }
  notice.witness = notice.node.empty() ? Witness::hook : Witness::node_hook;
  if (notice.nodes.empty()) notice.nodes = notice.node;
  return notice;
}

int leave_notice(const Settings& settings, const JobNotice& notice) {
  or_throw(check_notice(notice));
  const auto spool = HostSpool::for_writing(settings.text("spool-dir"));
  // A hook that fails drains its node.
  if (const auto left = spool.leave(notice); !left)
    log_line(fmt::format("job {} was not recorded: {}", excerpt(notice.scheduler_id),
                         left.error().message));
  if (notice.witness == Witness::node_hook)
    spool.note_names({notice.node, notice.cluster == Job().cluster ? "" : notice.cluster});
  if (notice.witness == Witness::node_hook && !notice.end) leave_job_note(spool, notice);
  return 0;
}

}  // namespace

int job_start_command(const Settings& settings, const Operands& /*none*/) {
  JobNotice notice = hook_notice(settings);
  notice.start = settings.time("time").value_or(wall_now());
  notice.state = JobState::unknown;
  notice.exit_code.reset();
  notice.fate.cause.reset();
  return leave_notice(settings, notice);
}

int job_end_command(const Settings& settings, const Operands& /*none*/) {
  JobNotice notice = hook_notice(settings);
  // Slurm's variable now has the job's end, and not its limit.
  notice.request.time = settings.seconds("job-time-seconds");
  notice.end = settings.time("time").value_or(wall_now());
  const auto code = settings.parsed("exit-code", [](std::string_view text) -> Result<int> {
    if (const auto number = parse_number<int>(trim(text))) return *number;
    return because("expected a whole number, found {}", excerpt(text));
  });
  if (code) set_outcome(*code, notice);
  const auto state = settings.parsed("state", [](std::string_view text) -> Result<JobState> {
    const auto named = state_name.parse(text);
    if (named && named != JobState::running) return *named;
    return because("{} is no state that a job ends in", excerpt(text));
  });
  notice.state = state.value_or(notice.state);
  if (state == JobState::timeout) notice.fate.cause = plain_cause(CauseKind::time_limit);
  return leave_notice(settings, notice);
}

}  // namespace jobwarden
