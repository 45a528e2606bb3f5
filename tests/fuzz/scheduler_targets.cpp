// What schedulers and runs say of a job, all the way to its attempts.

#include <sys/socket.h>
#include <sys/un.h>
#include <zlib.h>

#include "base/core/host_list.hpp"
#include "cluster/agent/agent_socket.hpp"
#include "cluster/scheduler/attempts.hpp"
#include "cluster/scheduler/logs.hpp"
#include "cluster/scheduler/running_job.hpp"
#include "model/spool/spool_format.hpp"
#include "targets.hpp"

namespace jobwarden::fuzz {
namespace {

using namespace std::chrono_literals;

void make_sense_of(std::vector<JobNotice> notices) {
  // Longer host lists take the same path, only for longer.
  std::erase_if(notices, [](const JobNotice& notice) {
    return !check_notice(notice) || count_hosts(notice.nodes).value_or(0) > 1000;
  });
  if (find_attempts(notices).empty()) throw Failure("no job");
}

void read_sacct_output(std::string_view text) {
  Input input(scratch_file("log", text));
  make_sense_of(read_sacct(input, std::nullopt, TimeZone::utc()).notices);
}

void read_pbs_records(std::string_view text) {
  Input input(scratch_file("log", text));
  looks_like_pbs_log(input.peek());
  make_sense_of(read_pbs_log(input).notices);
}

constexpr Time kHookTime(1'767'607'200s);
constexpr std::size_t kRecordHead = 10;

JobNotice notice_seed() {
  return {.witness = Witness::hook,
          .scheduler_id = "7",
          .nodes = "n[1-2]",
          .cpus_per_node = "4(x2)",
          .start = kHookTime,
          .node_gpus = "0,1",
          .guard = {.active = true,
                    .events = {{kHookTime + 1s, GuardEventKind::pause, 91},
                               {kHookTime + 9s, GuardEventKind::resume, 70}}}};
}

std::string body_of(const JobNotice& notice) {
  const std::string record = encode(notice);
  return record.substr(kRecordHead, record.size() - kRecordHead - 4);
}

std::string as_notice_record(std::string_view body) {
  std::string record = encode(JobNotice{}).substr(0, kRecordHead - 4);
  const auto put = [&](std::size_t value) {
    for (int byte = 0; byte < 4; ++byte, value >>= 8U) record += static_cast<char>(value);
  };
  put(body.size());
  record += body;
  put(crc32_z(0, reinterpret_cast<const Bytef*>(record.data()), record.size()));
  return record;
}

/// Sends the input as it is, and as the body of a notice from two nodes.
void read_agent_message(std::string_view input) {
  const HostSpool spool(scratch().string());
  AgentSocket agent(spool, true);
  sockaddr_un address{.sun_family = AF_UNIX};
  (scratch() / "agent.sock").native().copy(address.sun_path, sizeof address.sun_path - 1);
  const std::string record = as_notice_record(input);
  for (const std::string_view message : {input, std::string_view(record)}) {
    const Descriptor caller(::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
    require(::connect(caller.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0,
            "the agent listens");
    ::send(caller.get(), message.data(), message.size(), MSG_NOSIGNAL);
  }
  const auto runs = agent.serve([](const std::string& /*user*/) {});
  if (runs.empty()) throw Failure("no notice");
  std::vector<JobNotice> notices = decode_all<JobNotice>(record);
  notices.push_back(notice_seed());
  notices.back().user = runs.front().user;
  for (const char* node : {"n1", "n2"}) notices.emplace_back(runs.front()).node = node;
  make_sense_of(notices);
}

const std::string kSacctSeed =
    "JobID|JobIDRaw|User|JobName|Start|End|NodeList|State|ExitCode|AllocTRES\n"
    "5_1|7|u|a|b|2026-01-05T10:00:00|2026-01-05T11:00:00|n[1-2]|RESIZING|0:0|cpu=8,mem=1G\n"
    "5_1|7|u|a|2026-01-05T10:00:00|1767614400|n1|CANCELLED by 0|0:15|cpu=4\n"
    "5_1.0|7.0||a|None|Unknown|None assigned|PENDING|0:0|\n";

const std::string kPbsSeed =
    "01/05/2026 10:00:00;S;7.srv;user=u start=1767607200 exec_host=a/0*16+a/1*16+b/0\n"
    "01/05/2026 11:00:00;E;7.srv;user=u account=\"a b\" start=1767607200 exec_host=a/0*16 "
    "end=1767610800 Exit_status=271 run_count=1\n";

}  // namespace

std::vector<Target> scheduler_targets() {
  return {
      {"sacct",
       read_sacct_output,
       {kSacctSeed, "JobID,Comment,Start,End,NodeList\n7_1,a\nb,1767607200,Unknown,n[1,3]\n"}},
      {"sacct_json",
       read_sacct_output,
       {R"({"jobs":[{"job_id":7,"nodes":"n1","time":{"start":1767607200,"end":1767607600},"array":{"job_id":5,"task_id":{"set":true,"number":1}},"state":{"current":["FAILED"]},"exit_code":{"status":"ERROR","return_code":2},"tres":{"allocated":[{"type":"cpu","count":4}]}}]})"}},
      {"pbs_log", read_pbs_records, {kPbsSeed}},
      {"qstat",
       [](std::string_view text) { or_throw(end_in_qstat(text)); },
       {"Resource_List.walltime = 01:00:00\nstime = Mon Jan  5 10:00:00 2026\n"}},
      {"agent_message", read_agent_message, {body_of(notice_seed())}}};
}

}  // namespace jobwarden::fuzz
