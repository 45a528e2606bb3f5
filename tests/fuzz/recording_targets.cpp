// What `aggregate` and `import` read, all the way to the report.

#include <zlib.h>

#include "analysis/aggregate/aggregate.hpp"
#include "analysis/findings/findings.hpp"
#include "analysis/import/recordings.hpp"
#include "model/spool/spool_format.hpp"
#include "targets.hpp"

namespace jobwarden::fuzz {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;

void report_on(const std::vector<Path>& paths) {
  const ReadOptions options{Catalogue::built_in()};
  for (const auto& read : find_recordings(paths, options).readers) {
    const Recording recording = read();
    const auto sampled = time_span(recording.samples);
    if (!sampled) throw Failure("no samples");
    Job job = recording.job.value_or(Job{.span = *sampled});
    if (!recording.job) {
      for (const auto& [node, tracks] : recording.samples.nodes) job.nodes.push_back(node);
    }
    JobReport report = judge(aggregate(recording.samples, job, {}), {});
    show(report);
  }
}

void read_one_file(std::string_view input) { report_on({scratch_file("samples", input)}); }

void read_two_files(std::string_view input) {
  const auto parts = parts_of(input, 2);
  report_on({scratch_file("first", parts[0]), scratch_file("second", parts[1])});
}

void read_archive(std::string_view input) {
  const auto parts = parts_of(input, 2);
  scratch_file("archive/meta.json", parts[0]);
  report_on({scratch_file("archive/data.json", parts[1]).parent_path()});
}

/// Mends each record's size and checksum, or no changed record would get past them.
void read_resealed_spool(std::string_view input) {
  constexpr std::string_view kMarker = "\x89JWS";
  constexpr std::size_t kFrame = 14;
  std::string spool;
  while (!input.empty()) {
    std::string record(input.substr(0, input.find(kMarker, 1)));
    input.remove_prefix(record.size());
    const auto put = [&](std::size_t at, std::size_t value) {
      for (std::size_t byte = 0; byte < 4; ++byte, value >>= 8U)
        record[at + byte] = static_cast<char>(value);
    };
    if (record.size() >= kFrame) {
      put(6, record.size() - kFrame);
      put(record.size() - 4,
          crc32_z(0, reinterpret_cast<const Bytef*>(record.data()), record.size() - 4));
    }
    spool += record;
  }
  read_one_file(spool);
}

std::string spool_seed() {
  const Time start(1'767'607'200s);
  std::string bytes =
      encode(RunHeader{{.id = "7", .user = "u", .nodes = {"n1"}, .span = {start, {}}}, "b", 9s});
  for (const int second : {0, 200, 400}) {
    const std::chrono::seconds elapsed(second);
    Round round{"b", start + elapsed, 9s + elapsed, 200s, second == 400};
    round.add_counter("energy_uj", "0", 1000 * second, 1'000'000);
    round.add_gauge("gpu_utilization", "1", 50.0);
    round.add_gauge("mem_free", "", because("no file"));
    bytes += encode(round);
  }
  return bytes + encode(JobGpus{{"1"}}) + encode(NodeShare{2, 8}) + encode(Note{"a note"});
}

std::string in_utf16(std::string_view ascii) {
  std::string wide = "\xff\xfe";
  for (const char c : ascii) wide += {c, '\0'};
  return wide;
}

std::string in_gzip(std::string_view text) {
  const Path path = scratch() / "packed";
  gzFile file = gzopen(path.c_str(), "wb");
  gzwrite(file, text.data(), static_cast<unsigned>(text.size()));
  gzclose(file);
  return or_throw(read_file(path));
}

/// A frame of one raw block, for less than 256 bytes.
std::string in_zstd(const std::string& text) {
  const std::size_t block = text.size() << 3U | 1U;
  return "\x28\xb5\x2f\xfd\x20"s + static_cast<char>(text.size()) + static_cast<char>(block) +
         static_cast<char>(block >> 8U) + '\0' + text;
}

const std::string kCsvSeed = R"(time,node,metric,id,value
1767607200,n1,port_rcv_data,a/1,1000
1767607600,n1,port_rcv_data,a/1,9000
1767607200,n1,gpu_utilization,0,5.5
1767607600,"n1",gpu_utilization,0,NaN
)";

const std::string kSpreadsheetSeed =
    "# made by hand\r\nTime;Node;Metric;Id;Value\r\n"
    "2026-01-05 10:00:00Z;n1.site;cycles;0/1;1\r\n2026-01-05T10:10:00+00:00;n1;cycles;0/1;5e3\r\n"
    "2026-01-05 10:00:00Z;n1;instructions;0/1;1\r\n2026-01-05T10:10Z;n1;instructions;0/1;7\r\n"
    "2026-01-05 10:00:00Z;n2;load;;1,5\r\n";

const std::string kProtocolSeed =
    R"(infiniband,device=a,port=1,host=n1 port_rcv_data=4i,note="a, \"b\"" 1767607200000000000
infiniband,device=a,port=1,host=n1 port_rcv_data=90u,up=true 1767607600000000000
cpu,cpu=cpu-total,host=n\ 2 usage_user=1.5 1767607200000000000
mem_bw,hostname=n1,type=socket,type-id=0,unit=MB/s value=3e2 1767607200000000000
)";

const std::string kLikwidCsvSeed = R"(STRUCT,Info,3,
CPU type:,AMD K17 (Zen2) architecture,,
TABLE,Region main,Group 1 Raw,MEM,4
Region Info,HWThread 0,HWThread 1
RDTSC Runtime [s],2,2
Event,Counter,HWThread 0,HWThread 1
RETIRED_INSTRUCTIONS,PMC0,300,1.844674e+19
CPU_CLOCKS_UNHALTED,PMC1,100,100
DRAM_CHANNEL_0,DFC0,1000,-
PWR_PKG_ENERGY,PWR0,200.5,0
TABLE,Region main,Group 1 Metric,MEM,4
Metric,HWThread 0,HWThread 1,
Runtime (RDTSC) [s],2.0,2.0,
Memory bandwidth [MBytes/s],5000,0,
)";

const std::string kLikwidTableSeed = R"(Group 1: FLOPS_DP
+-------+---------+------------+
| Event | Counter | HWThread 0 |
+-------+---------+------------+
| FP_ARITH_INST_RETIRED_SCALAR_DOUBLE | PMC0 | 6000 |
| TEMP_CORE | TMP0 | 50 |
+-------+---------+------------+

+--------+------------+
| Metric | HWThread 0 |
+--------+------------+
| Runtime (RDTSC) [s] | 1.5 |
+--------+------------+
)";

const std::string kQuerySeed =
    R"(timestamp, index, temperature.gpu, power.draw [W], clocks_event_reasons.hw_thermal_slowdown
2026/01/05 10:00:00.000, 0, 60, 100.50 W, Not Active
2026/01/05 10:00:00.010, 1, 511, [N/A], Not Active
2026/01/05 10:10:00.000, 0, 80, 299.50 W, Active
)";

const std::string kDmonSeed =
    "#Time gpu pwr sm\n#HH:MM:SS Idx W %\n23:59:50 0 100 -\n00:00:20 0 9 1\n";

const std::string kArchiveSeed =
    R"({"jobId":7,"user":"u","startTime":1767607200,"duration":400,"jobState":"timeout",
"shared":"none","resources":[{"hostname":"n1"},{"hostname":"n2"}]})"
    "\f"
    R"({"mem_bw":{"socket":{"unit":{"base":"B/s","prefix":"G"},"timestep":60,"series":[
{"hostname":"n1","data":[1,2.5,null,4,5,6]},{"hostname":"n2","data":null}]}},
"acc_used":{"accelerator":{"unit":"%","timestep":60,"series":[{"hostname":"n1","data":[0,9]}]}}})";

const std::string kPrometheusSeed = R"(# TYPE a gauge
node_disk_read_bytes_total{device="sda",instance="n1:9100"} 5.25 1767607200000
1767607600
{__name__="node_disk_read_bytes_total",device="sda",instance="n1",a="\"\n"} 1e2
)";

const std::string kAnswerSeed = R"({"status":"success","data":{"resultType":"matrix","result":[
{"metric":{"__name__":"DCGM_FI_DEV_GPU_UTIL","gpu":"0"},"values":[[1767607200.5,"5"],[1767607600,"NaN"]]}]}})";

const std::string kSadfSeed =
    "# hostname;interval;timestamp;CPU;%user;%nice\nn1;60;2026-01-05 10:00:00 UTC;-1;70,00;1,00\n"
    "n1;-1;2026-01-05 10:00:30 UTC;LINUX-RESTART\nn1;60;1767607600;0;7,00;0,00\n";

const std::string kWideSeed =
    "date,time,node,gpu,gpu_power [kW],Fan (%)\n2026-01-05,10:00,n1,0,0.5 kW,N/A\n"
    "2026-01-05,10:10,n1,0,1,7\n";

const std::string kDrawnSeed = R"(Mon Jan  5 10:00:00 2026
| NVIDIA-SMI 550.90.07 |
|=======+====+===|
| 0  A6000 | 0:41 | Off |
| 55% 61C P2 240W / 300W | 9MiB / 49MiB | 96% Default |
)";

const std::string kTimelineSeed =
    "# HWThreads: 0|1\n# GID|MetricsCount|CpuCount|Total runtime [s]|CPI|Power [W]\n"
    "# GID|EventCount|CpuCount|Total runtime [s]|CAS_COUNT_RD\n1 2 2 2.0 0.5 - 90 0\n2 1 2 4.0 5 "
    "0\n";

}  // namespace

std::vector<Target> recording_targets() {
  return {{"sample_csv", read_one_file, {kCsvSeed, kSpreadsheetSeed}},
          {"packing", read_one_file, {in_utf16(kCsvSeed), in_gzip(kCsvSeed), in_zstd(kCsvSeed)}},
          {"line_protocol", read_one_file, {kProtocolSeed}},
          {"likwid",
           read_one_file,
           {kLikwidCsvSeed, kLikwidTableSeed,
            "Event,Counter,n1:0:0,n2:1:0\nRuntime (RDTSC) [s],TSC,2,4\nL3_MISS,PMC0,2,1\n"}},
          {"nvidia_smi_log",
           read_one_file,
           {kQuerySeed, kDmonSeed, "host, index, power.draw\na, 0, 1\n"}},
          {"prometheus", read_one_file, {kPrometheusSeed, kAnswerSeed}},
          {"sadf", read_one_file, {kSadfSeed, "n1\t60\t1767607200\tall\t%user\t70.00\n"}},
          {"wide_csv", read_one_file, {kWideSeed}},
          {"drawn_tables", read_one_file, {kDrawnSeed}},
          {"other_gpu_logs",
           read_one_file,
           {"#Entity POWER\nID W\nGPU 0 5.0\nGPU-I 1 N/A\n",
            "timestamp,gpu,socket_power,vcn\n1767607200,0,300,\"[0, 0]\"\n"}},
          {"likwid_timeline", read_one_file, {kTimelineSeed}},
          {"two_files",
           read_two_files,
           {"time,node,metric,id,value\n1767607200,n1,mem_free,,1\n\f" + kDmonSeed,
            kLikwidTableSeed + "\fmem,host=n1 free=1 1767607200\n"}},
          {"job_archive", read_archive, {kArchiveSeed}},
          {"spool", read_resealed_spool, {spool_seed()}}};
}

}  // namespace jobwarden::fuzz
