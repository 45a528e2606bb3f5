// What people type: options, config files and commands.

#include "base/calendar/parse_time.hpp"
#include "base/core/host_list.hpp"
#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "front/cli/guard_settings.hpp"
#include "front/cli/job_choice.hpp"
#include "front/cli/measuring_settings.hpp"
#include "guard/relaunch/other_ranks.hpp"
#include "guard/relaunch/rerun.hpp"
#include "model/samples/formula.hpp"
#include "storage/sql/database_address.hpp"
#include "targets.hpp"

namespace jobwarden::fuzz {
namespace {

void read_host_list(std::string_view input) {
  const std::size_t count = or_throw(count_hosts(input));
  // Longer ones take the same path, only for longer.
  if (count <= 1000)
    require(or_throw(expand_host_list(input)).size() == count, "the count is right");
}

void read_time(std::string_view input) {
  const Time time = or_throw(parse_time(input, TimeZone::utc()));
  if (!kPlausibleTimes.contains(time) || time >= kPlausibleTimes.end) return;
  require(parse_time(format_utc(time), TimeZone::utc()) ==
              std::chrono::floor<std::chrono::seconds>(time),
          "a time can be read back");
}

void read_units(std::string_view input) {
  const auto parts = parts_of(input, 2);
  readable_unit(parts[0], 1234.5);
  const auto factor = unit_factor(parts[0], parts[1]);
  require(factor.has_value() == unit_factor(parts[1], parts[0]).has_value(),
          "units convert both ways");
  if (!factor) throw Failure("they differ");
}

void read_foreign_text(std::string_view input) {
  const std::string safe = printable(input);
  require(printable(safe) == safe && valid_utf8(safe) == safe, "printable text stays as it is");
  excerpt(input);
  or_throw(DatabaseAddress::parse(input)).name();
}

void read_command_line(std::string_view input) {
  const auto parts = parts_of(input, 2);
  const Arguments command = or_throw(shell_words(parts[0]));
  if (command.empty()) return;
  const Arguments extra = with_checkpoint(or_throw(shell_words(parts[1])), "{checkpoint}/1");
  require(with_arguments(command, extra).size() >= command.size(), "no argument is lost");
  has_other_ranks(command, {});
  const Arguments wrapped{"sh", "-c", std::string(parts[0])};
  ignores_arguments(wrapped, {});
  const auto way = way_to({{{.argv = wrapped, .executable = "sh"}, {.argv = extra}}}, wrapped, {});
  for (const Start& start : way.value_or(std::vector<Start>())) harm_of_running_again(start, {});
}

void read_formula(std::string_view input) {
  Formula formula{std::string(input), 220};
  if (!formula.inputs().empty()) formula.evaluate(std::vector(formula.inputs().size(), 2.0), 1);
}

Settings settings_of(std::string_view config) {
  return Settings({{"config", {scratch_file("config.toml", config), "--config"}}});
}

void read_options(std::string_view input) {
  const Settings settings = settings_of(input);
  job_filter_from(settings);
  aggregate_options_from(settings);
  finding_options_from(settings);
  guard_options_from(settings);
}

void read_and_apply_definitions(std::string_view input) {
  using namespace std::chrono_literals;
  const Settings settings = settings_of(input);
  const Span span{Time(1'767'607'200s), Time(1'767'607'800s)};
  SampleSet samples;
  samples.step = 100s;
  NodeSamples& node = samples.nodes["n1"];
  for (std::uint64_t step = 0; step <= 6; ++step) {
    const Time time = span.start + 100s * static_cast<int>(step);
    node.gauges["gpu_utilization"]["0"].readings.push_back({time, 20});
    node.counters["cycles"]["0/0"].readings.push_back({time, 1000 * step});
  }
  JobReport report =
      judge(aggregate(samples, {.nodes = {"n1"}, .span = span}, aggregate_options_from(settings)),
            finding_options_from(settings));
  show(report);
}

const std::string kOptionsSeed = R"(bucket_seconds = 60
device = "cuda:1"
gpus = [0, "GPU-5c1f"]
pause_threshold_c = 88.5
simulate_temperature = "0:60,3:92"
checkpoint_signal = "USR2"
resume_args = ["--from", "{checkpoint}"]
where = "ipc.mean<0.5,nodes!=1"
sort = 'kwh' # A comment.
start = 2026-01-05T10:00:00Z
[publish]
dir = """a"""
)";

const std::string kCatalogueSeed = R"(gauges = { fan = "Hz" }
[[metric]]
name = "misses"
events = { miss = ["2*cpu/event=0xc0,umask=1/", "hardware/branches/"] }
formula = ["miss / t", "cycles / t"]
scope = "cpu"
unit = "Hz"
json_unit = "GHz"
min_seconds = 5
[mapping.line_protocol]
a.b = { to = "mem_free", unit = "kB", id = ["x"], weight = 2 }
)";

const std::string kRulesSeed = R"([findings]
min_seconds = 9
min_values = 2
restart_seconds = 1
[rule.low_gpu_use]
below_percent = 50
[rule.own]
examine = "stall"
quiet_below_percent = 10
when = "gpu_utilization < below && t > 1"
below = 40
unless = ["stall"]
message = "{gpu_utilization} ${HOME} {stall_s}"
action = "None."
)";

}  // namespace

std::vector<Target> option_targets() {
  return {{"host_list", read_host_list, {"a,b[001,003], r[1-2]n[9-11]"}},
          {"time",
           read_time,
           {"1767607200.5", "1767607200000", "2026-01-05T10:00:00.25+01:30", "2026/01/05 10:00"}},
          {"units", read_units, {"MBytes/s\fGiB/s", "mW\fkW", "degC\f°C"}},
          {"text_and_url",
           read_foreign_text,
           {"postgresql://u:p@h:5/d?password=x", "é\xe2\x80\xae\x1b/jobs.db"}},
          {"command_line",
           read_command_line,
           {"srun bash -o x -c 'a \"$@\"' --nnodes 1:4 --lr=1\f--lr 2 k={checkpoint} -v"}},
          {"formula", read_formula, {"a > 0 && b <= 1e3 ? min(a, -b) / t : base_power_w ^ 2"}},
          {"options", read_options, {kOptionsSeed}},
          {"catalogue", read_and_apply_definitions, {kCatalogueSeed}},
          {"rules", read_and_apply_definitions, {kRulesSeed}}};
}

}  // namespace jobwarden::fuzz
